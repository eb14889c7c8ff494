import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cohortshape as cs
from analysis.report.exports.cohort import cohort_zip
from tests.cohorts import FACES, blob_study, blobs

IDS = ["=1+1", "'=1+1", "007", "7", "a", "A", "../up", "NA", "CON", "Zoë 李", 'x,"y".ply', "-3"]


def exported(study, folder, format="vtp"):
    with (folder / "cohort.zip").open("wb") as stream:
        cohort_zip(study, stream, format)
    return folder / "cohort.zip"


@pytest.mark.parametrize("format", ["vtp", "ply"])
def test_a_cohort_reads_back_whatever_its_names_hold(tmp_path, format):
    vertices, table = blobs(len(IDS))
    table = table.assign(
        subject=IDS,
        **{
            "<script>x</script>": ["=A1", "+", "-", ""] * 3,
            "=x": np.pi * table["age"],
            "note": IDS,
        },
    )
    stacks = {
        ("a/b", "=ED"): vertices,
    }
    faces = {"a/b": FACES}
    study = cs.Study.from_arrays(stacks, faces, table, roles={"a/b": "rv"}, types={"note": "text"})
    path = exported(study, tmp_path, format)
    found = cs.read_study(path)
    assert len(found.subjects) == len(IDS)
    first = found.shapes[0]
    assert np.sort(first.vertices, axis=0) == pytest.approx(
        np.sort(study.shapes[0].vertices, axis=0)
    )
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist()[0].startswith("shapes/subject")
        assert b"\n=" not in archive.read("subjects.csv").replace(b",", b"\n")


def test_the_files_are_an_ordinary_cohort_too(tmp_path):
    vertices, table = blobs()
    stacks = {(name, "ED"): vertices * size for name, size in (("lv_endo", 1), ("lv_epi", 1.3))}
    stacks |= {(name, "ES"): 0.8 * own for (name, _), own in stacks.items()}
    study = cs.Study.from_arrays(stacks, FACES, table)
    with zipfile.ZipFile(exported(study, tmp_path)) as archive:
        archive.extractall(tmp_path / "files")
    found = cs.read_study(tmp_path / "files")
    pd.testing.assert_frame_equal(found.table, study.table)
    assert [(s.name, s.digest) for s in found.shapes] == [(s.name, s.digest) for s in study.shapes]


def test_an_excluded_subject_is_left_out(tmp_path):
    study = blob_study().excluding("s3", "Motion")
    path = exported(study, tmp_path)
    assert set(study.subjects) - set(cs.read_study(path).subjects) == {"s3"}
    with zipfile.ZipFile(path) as archive:
        assert not any("/s3/" in name for name in archive.namelist())
        assert b"s3," not in archive.read("subjects.csv")


def test_what_cannot_be_a_corresponded_cohort_is_refused(tmp_path):
    study = blob_study(4)
    with pytest.raises(cs.InputError, match="order of vertices"):
        exported(study, tmp_path, "stl")
    nobody = tuple(study.excluding(subject, "Test").withheld[0] for subject in study.subjects)
    with pytest.raises(cs.InputError, match="every subject is excluded"):
        exported(replace(study, withheld=nobody), tmp_path)
