"""Meshes that aren't in correspondence, and landmarks."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import cohortshape as cs
from analysis.methods.geometry.procrustes import generalised_procrustes
from tests.cohorts import EGG, FACES, blobs, reasons, volume_ml, write_blobs, write_mesh
from tests.organs import warped_organs


def test_raw_meshes_in_any_orientation_are_registered_and_faults_are_named(tmp_path):
    # An organ that is plainly not its own mirror image; a nearly symmetric one can't be told.
    _, subjects = warped_organs(10, seed=13, vertices=600)
    turns = Rotation.random(10, 0)
    for number, ((vertices, faces), _) in enumerate(subjects):
        fault = {0: (-1, 1, 1), 1: 0.001}.get(number, 1)
        write_mesh(tmp_path / f"s{number}.stl", turns[number].apply(vertices * fault), faces)
    study = cs.read_study(tmp_path)
    assert "registered to a template" in " ".join(study.notes)
    assert "mirror image" in reasons(study)["s0"]
    assert "times the usual size" in reasons(study)["s1"]
    # Each registered vertex should be the same point of the organ in every subject.
    meant = []
    for number, vertices in enumerate(study.shapes[0].vertices, 2):
        truth = turns[number].apply(subjects[number][1])
        meant.append(
            subjects[2][1][np.linalg.norm(vertices[:, None] - truth, axis=2).argmin(axis=1)]
        )
    assert np.linalg.norm(meant - np.mean(meant, axis=0), axis=2).mean() < 3
    assert cs.measure(study)["shape_volume_ml"].tolist() == pytest.approx(
        [volume_ml(*mesh) for mesh, _ in subjects[2:]], rel=0.005
    )


def test_stl_is_registered_even_when_its_triangles_agree_and_the_finding_stands(tmp_path):
    vertices, table = write_blobs(tmp_path, name="{}.stl")
    study = cs.read_study(tmp_path, spec=cs.ImportSpec(vertices=300))
    assert study.shapes[0].vertices.shape == (24, 300, 3)
    changes = [
        cs.run(own, cs.ModeSpec("group")).difference["change"].iloc[0]
        for own in (study, cs.Study.from_arrays(vertices, FACES, table))
    ]
    assert changes[0] == pytest.approx(changes[1], rel=0.02)


def test_open_surfaces_are_registered_rim_to_rim(tmp_path):
    cup = FACES[(EGG[FACES, 2] < 20).all(axis=1)]
    for number, size in enumerate((0.9, 1, 1.1, 1.2)):
        write_mesh(tmp_path / f"s{number}.stl", EGG * size, cup)
    volumes = cs.measure(cs.read_study(tmp_path))["shape_volume_ml"]
    expected = cs.measure(cs.Study.from_arrays(EGG[None], cup)).iloc[0, 0]
    assert (volumes / expected).tolist() == pytest.approx([0.729, 1, 1.331, 1.728], rel=0.03)


def landmark_table(points):
    names = [
        f"{axis}{number + 1}"
        for number in range(points.shape[1])
        for axis in "xyz"[: points.shape[2]]
    ]
    return pd.DataFrame(points.reshape(len(points), -1), columns=names)


def test_a_table_of_landmarks_is_also_the_subject_table_and_faults_are_named(tmp_path):
    vertices, table = blobs()
    points = vertices[:, :20].copy()
    points[0, 3] += 120
    points[1, :, 0] *= -1
    points[2, 5] = np.nan
    table.join(landmark_table(points)).to_csv(
        tmp_path / "all.csv", sep=";", decimal=",", index=False
    )
    study = cs.read_study(tmp_path)
    for subject, cause in {"s1": "far off", "s2": "mirror", "s3": "lacks a coordinate"}.items():
        assert cause in reasons(study)[subject]
    assert study.shapes[0].vertices == pytest.approx(points[3:], abs=1e-4)
    assert cs.run(study, cs.ModeSpec("group", confounders="age")).held_out.auc > 0.8


def test_one_file_of_points_a_subject(tmp_path):
    for number, shape in enumerate(blobs(5)[0]):
        np.savetxt(tmp_path / f"s{number}_world.particles", shape[: 30 - (number == 4)])
    study = cs.read_study(tmp_path)
    assert study.shapes[0].vertices.shape == (4, 30, 3)
    assert "has 29 points" in reasons(study)["s4"]


def test_flat_shapes_are_never_turned_over():
    outline = EGG[:12] * (1, 1, 0)
    aligned = generalised_procrustes(np.stack([outline, outline, outline * (-1, 1, 1)]))
    assert np.abs(aligned[2] - aligned[0]).max() > 5
