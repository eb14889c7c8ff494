from dataclasses import replace

import numpy as np
import pytest

from analysis.data.features import Slice, Slices
from analysis.errors import InputError
from analysis.figures.radiomics.slices import present_slice
from analysis.workflows.radiomics.slices import texture_slice
from analysis.workflows.radiomics.spec import SliceSpec
from analysis.workspace.cache import DiskCache
from tests.workflows.radiomics.common import (
    drawable,
)


def test_a_slice_is_outlined_in_millimetres(study, tmp_path):
    mask = np.zeros((8, 10), bool)
    mask[2:5, 6:] = True
    slices = Slices.of({("s2", "rv"): Slice(np.arange(80.0).reshape(8, 10), mask, (2, 1))})
    result = texture_slice(replace(study, slices=slices), SliceSpec())
    (outline,) = result.views[0].outlines
    assert (outline.min(0).tolist(), outline.max(0).tolist()) == ([5.5, 3], [9.5, 9])
    DiskCache(tmp_path).get("slice", type(result), lambda: result)
    shown = present_slice(DiskCache(tmp_path).get("slice", type(result), pytest.fail))
    assert "s2 come from 24 mm² of rv" in shown.finding
    assert drawable(shown)
    with pytest.raises(InputError, match="no images"):
        texture_slice(study, SliceSpec())
