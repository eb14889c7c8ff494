import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from analysis.methods.geometry.masks import mask_surface
from analysis.methods.registration.cloud import Cloud
from analysis.methods.registration.fit import Warpable, fit_template
from analysis.methods.registration.pose import find_pose
from analysis.methods.registration.remesh import remeshed
from tests.cohorts import EGG, FACES
from tests.organs import centred_affine, ellipsoid, surface_errors, warped_organs, world_grid


@pytest.fixture(scope="module")
def organs():
    return warped_organs(5, seed=11)


def test_a_template_is_even_and_has_the_chosen_count():
    vertices, faces = remeshed(EGG, FACES, 700)
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    assert (len(vertices), mesh.is_watertight) == (700, True)
    assert mesh.edges_unique_length.std() < 0.2 * mesh.edges_unique_length.mean()


def test_a_fit_recovers_a_known_warp_and_reports_its_distance(organs):
    template, subjects = organs
    errors, unwarped = [], []
    for mesh, truth in subjects:
        fit = fit_template(Warpable.of(*template), *mesh, np.eye(3))
        errors.append(np.linalg.norm(fit.vertices - truth, axis=1).mean())
        unwarped.append(np.linalg.norm(template[0] - truth, axis=1).mean())
        distance, folded = surface_errors(fit.vertices, template[1], *mesh)
        assert (fit.distance, folded) == pytest.approx((distance, 0), abs=0.03)
    assert np.mean(errors) < 0.4 * np.mean(unwarped)


def test_the_pose_is_found_from_any_orientation(organs):
    template, subjects = organs
    turns = Rotation.concatenate(
        [Rotation.from_euler("x", [[90], [180]], degrees=True), Rotation.random(8, 1)]
    )
    for index, turn in enumerate(turns):
        vertices, faces = subjects[index % len(subjects)][0]
        pose = find_pose(
            {"": Cloud.of(turn.apply(vertices), faces)}, {"": Cloud.of(*template)}, np.eye(3)
        )
        assert np.degrees((Rotation.from_matrix(pose.rotation.T) * turn).magnitude()) < 25


def test_hungarian_matching_gives_each_vertex_its_own_point_of_the_surface(organs):
    template, [(mesh, truth), *_] = organs
    fit = fit_template(Warpable.of(*template), *mesh, np.eye(3), hungarian=True)
    assert len(np.unique(fit.vertices, axis=0)) == len(truth)
    assert np.linalg.norm(fit.vertices - truth, axis=1).mean() < 3


def test_thick_slices_give_slopes_not_stairs():
    affine = centred_affine((1, 1, 10), (70, 70, 12))
    radii = np.array([30, 30, 50])
    vertices, faces = mask_surface(
        ellipsoid(world_grid(affine, (70, 70, 12)), 0, radii), affine, 4000
    )
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    true_normals = trimesh.util.unitize(mesh.triangles_center / radii**2)
    angles = np.degrees(
        np.arccos(np.einsum("ij,ij->i", mesh.face_normals, true_normals).clip(-1, 1))
    )
    assert np.quantile(angles[np.abs(mesh.triangles_center[:, 2]) < 40], 0.95) < 12
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * radii.prod(), rel=0.02)
