import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from analysis.methods.geometry.axes import apex_and_base
from analysis.methods.geometry.closure import close_surface
from analysis.methods.geometry.procrustes import generalised_procrustes
from analysis.methods.geometry.surface import outward_normals, volumes_and_areas
from tests.cohorts import BALL, EGG, FACES, volume_ml

seeds = st.integers(0, 2**32 - 1)
BOX = trimesh.creation.box((2, 3, 4)).subdivide()


def sizes(vertices, faces):
    volume, area = volumes_and_areas(vertices[None], close_surface(vertices, faces))
    return volume[0], area[0]


@given(seeds)
def test_procrustes_undoes_any_rigid_motion(seed):
    rng = np.random.default_rng(seed)
    moved = EGG @ Rotation.random(5, rng).as_matrix() + rng.normal(0, 500, (5, 1, 3))
    assert generalised_procrustes(moved, place=EGG) == pytest.approx(np.stack([EGG] * 5), abs=1e-8)


@given(seeds)
def test_an_open_unwelded_box_with_mixed_winding_has_its_volume_anywhere(seed):
    rng = np.random.default_rng(seed)
    without_lid = BOX.faces[BOX.face_normals[:, 2] < 0.5]
    soup = BOX.vertices[without_lid].reshape(-1, 3) @ Rotation.random(rng=rng).as_matrix()
    faces = np.arange(len(soup)).reshape(-1, 3)
    faces = np.where(rng.random((len(faces), 1)) < 0.5, faces[:, ::-1], faces)
    assert sizes(soup + rng.normal(0, 1000, 3), faces) == pytest.approx((24, 52 - 6))


def test_a_piece_inside_is_a_cavity_and_a_piece_beside_adds():
    faces = np.concatenate([FACES, FACES + len(EGG)])
    whole = 1000 * volume_ml(EGG)
    assert sizes(np.concatenate([EGG / 2, EGG]), faces)[0] == pytest.approx(whole * 7 / 8)
    assert sizes(np.concatenate([EGG / 2 + 200, EGG]), faces)[0] == pytest.approx(whole * 9 / 8)


def test_normals_of_an_inside_out_ball_point_outwards():
    normals = outward_normals(BALL, close_surface(BALL, FACES[:, ::-1]))
    assert np.einsum("ij,ij->i", normals, BALL).min() > 0.99


@pytest.mark.parametrize("is_open", [True, False])
def test_the_long_axis_runs_from_the_narrow_end_to_the_base(is_open):
    ventricle = (
        BALL * (20, 20, 45) * np.column_stack([*[1 + 0.3 * BALL[:, 2]] * 2, np.ones(len(BALL))])
    )
    faces = FACES[(BALL[FACES, 2] < 0.6).all(axis=1)] if is_open else FACES
    apex, base = apex_and_base(ventricle, close_surface(ventricle, faces))
    axis = ventricle[base].mean(axis=0) - ventricle[apex].mean(axis=0)
    assert axis[2] / np.linalg.norm(axis) > 0.99
