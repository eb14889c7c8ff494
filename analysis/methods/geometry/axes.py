"""The long axis of a ventricle, and the upright frame in which shapes are shown."""

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.methods.geometry.closure import Closure


def apex_and_base(ventricle: Floats, closure: Closure) -> tuple[Ints, Ints]:
    """The vertices whose centres are the two ends of the long axis.

    The base is the widest opening, and the apex the vertex farthest from it. A closed ventricle's
    axis is its longest principal axis, with the base at the wider end.
    """
    used = np.unique(closure.faces)
    spread = ventricle[used].std(axis=0).sum()
    widths = [ventricle[rim].std(axis=0).sum() for rim in closure.rims]
    if widths and max(widths) > 0.2 * spread:
        base = closure.rims[int(np.argmax(widths))]
        distances = np.linalg.norm(ventricle[used] - ventricle[base].mean(axis=0), axis=1)
        return used[[distances.argmax()]], base
    along, *across = principal_axes(ventricle[used]) @ (ventricle[used] - ventricle[used].mean(0)).T
    radius = np.hypot(*across)
    ends = [along <= np.quantile(along, 0.15), along >= np.quantile(along, 0.85)]
    if radius[ends[0]].mean() > radius[ends[1]].mean():
        along = -along
    # A flat base has no single highest vertex, so take the ones around the axis.
    upper = np.flatnonzero(along > along.max() / 2)
    return used[[along.argmin()]], used[upper[np.argsort(radius[upper])[:5]]]


def principal_axes(points: Floats) -> Floats:
    """Rows are the axes, longest first, each pointing along its largest coordinate."""
    axes = np.linalg.eigh(np.cov(points.T))[1].T[::-1]
    return axes * np.sign(axes[np.arange(3), np.abs(axes).argmax(axis=1)])[:, None]


def upright_rotation(up: Floats, leftwards: Floats) -> Floats:
    """The rotation R for which `points @ R` has `up` along z and `leftwards` towards -x."""
    z = up / np.linalg.norm(up)
    y = np.cross(leftwards, z)
    if np.linalg.norm(y) < 1e-9 * np.linalg.norm(leftwards) or not leftwards.any():
        y = np.cross(np.eye(3)[np.abs(z).argmin()], z)
    y = y / np.linalg.norm(y)
    return np.column_stack([np.cross(y, z), y, z])
