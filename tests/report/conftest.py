import pytest

import cohortshape as cs
from tests.cohorts import blob_study, blobs


@pytest.fixture(scope="session")
def picture():
    return cs.run(blob_study(), cs.ModeSpec("group")).picture


@pytest.fixture(scope="session")
def landmarks():
    vertices, table = blobs()
    return cs.run(cs.Study.from_arrays(vertices[:, :12], None, table), cs.ModeSpec("age")).picture
