"""Simulated organs with known warps, and label maps of known solids."""

import igl
import nibabel
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from analysis.methods.registration.remesh import remeshed


def smooth_field(rng, waves, frequency, size):
    numbers, sways = (
        rng.normal(0, frequency, (waves, 3)),
        rng.normal(0, size / np.sqrt(waves), (waves, 3)),
    )
    phases = rng.uniform(0, 2 * np.pi, waves)
    return lambda points: points + np.sin(points @ numbers.T + phases) @ sways


def warped_organs(count, seed, vertices=1000):
    """A template, and for each subject its own mesh and where the template's vertices truly went.

    Each mesh is made afresh, so that its vertices say nothing of the warp.
    """
    rng, ball = np.random.default_rng(seed), trimesh.creation.icosphere(4)
    organ, faces = smooth_field(rng, 8, 0.035, 12), np.array(ball.faces)

    def meshed(warp):
        return remeshed(
            warp(organ(Rotation.random(rng=rng).apply(np.array(ball.vertices)) * (55, 35, 25))),
            faces,
            vertices,
        )

    template = meshed(lambda points: points)
    warps = [smooth_field(rng, 6, 0.02, 4) for _ in range(count)]
    return template, [(meshed(warp), warp(template[0])) for warp in warps]


def surface_errors(vertices, faces, original_vertices, original_faces):
    """The exact symmetric mean distance, and the share of triangles facing the wrong way."""
    ours, theirs = (
        trimesh.Trimesh(v, f, process=False)
        for v, f in ((vertices, faces), (original_vertices, original_faces))
    )

    def closest(points, mesh):
        return igl.point_mesh_squared_distance(
            np.array(points), np.array(mesh.vertices), np.array(mesh.faces)
        )

    distances = [
        np.sqrt(closest(trimesh.sample.sample_surface(a, 1000, seed=0)[0], b)[0]).mean()
        for a, b in ((ours, theirs), (theirs, ours))
    ]
    beneath = theirs.face_normals[closest(ours.triangles_center, theirs)[1]]
    return np.mean(distances), (np.einsum("ij,ij->i", ours.face_normals, beneath) < 0).mean()


def world_grid(affine, shape):
    return nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))


def centred_affine(spacing, shape):
    return nibabel.affines.from_matvec(
        np.diag(spacing), -np.multiply(spacing, np.subtract(shape, 1)) / 2
    )


def ellipsoid(points, centre, radii):
    return (((points - centre) / radii) ** 2).sum(axis=-1) < 1


def save_nifti(path, values, affine):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(
        nibabel.Nifti1Image(
            values.astype(np.uint8) if values.dtype.kind in "bi" else values, affine
        ),
        path,
    )
    return path


def heart_stack(size=1.0, turn_degrees=0):
    """A short-axis stack, labelled as ACDC's are, that reaches its last slice at the base."""
    shape, spacing = (96, 96, 10), (1.5, 1.5, 10)
    affine = centred_affine(spacing, shape)
    points = (
        (world_grid(affine, shape) - (0, 0, 45))
        @ Rotation.from_euler("z", turn_degrees, degrees=True).as_matrix()
        / size
    )
    labels = np.zeros(shape, np.uint8)
    labels[ellipsoid(points, (-22, 0, 0), (38, 34, 62))] = 1
    labels[ellipsoid(points, (0, 0, 0), (32, 32, 82))] = 2
    labels[ellipsoid(points, (0, 0, 0), (24, 24, 74))] = 3
    return labels, affine
