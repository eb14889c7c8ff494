"""Readers of images. Each gives an affine to RAS millimetres at once, and its voxels on demand."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from analysis.data.arrays import Floats
from analysis.errors import CUT_OFF, InputError
from analysis.intake.formats.volumes import nifti_voxels, nrrd_voxels
from analysis.intake.limits import MOST_VOXELS, check_count

_LPS_TO_RAS = np.diag([-1.0, -1, 1, 1])


class Image(NamedTuple):
    """`shape` has three axes of space, and then one of frames. So has what `voxels` gives."""

    shape: tuple[int, ...]
    affine: Floats
    voxels: Callable[[], Any]


def is_image_format(path: Path) -> bool:
    return _reader_for(path) is not None


def open_image(path: Path) -> Image:
    """An InputError says what is wrong, worded to follow the file's name."""
    if (reader := _reader_for(path)) is None:
        raise InputError("is no NIfTI, NRRD or DICOM file")
    with _worded():
        given, affine, read = reader(path)
    shape = (*(*map(int, given), 1)[:3], math.prod(map(int, given[3:])))
    check_count(math.prod(shape), MOST_VOXELS, "voxels")
    if min(shape) < 1:
        raise InputError(CUT_OFF)
    if not np.isfinite(affine).all() or abs(np.linalg.det(affine)) < 1e-12:
        raise InputError("has voxels of no size")

    def voxels() -> Any:
        with _worded():
            values = read().reshape(shape)
        if values.dtype.kind not in "buif":
            raise InputError("holds colours or complex numbers, not intensities")
        return values

    return Image(shape, affine, voxels)


@contextmanager
def _worded() -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception as problem:
        # The parsers raise whatever their first bad index or cast happens to raise.
        raise InputError(CUT_OFF) from problem


def _reader_for(path: Path) -> Callable[[Path], Image] | None:
    name = path.name.lower()
    if name.endswith((".nii", ".nii.gz", ".mgz")):
        return _open_nifti
    if name.endswith((".nrrd", ".nhdr")):
        return _open_nrrd
    return _open_dicom if name.endswith((".dcm", ".ima")) else None


def _open_nifti(path: Path) -> Image:
    import nibabel

    image: Any = nibabel.load(path)
    unit = image.header.get_xyzt_units()[0] if hasattr(image.header, "get_xyzt_units") else "mm"
    scale = {"meter": 1000, "micron": 0.001}.get(unit, 1)
    affine = np.diag([scale, scale, scale, 1]) @ image.affine
    return Image(image.shape, affine, lambda: nifti_voxels(image, path))


def _open_nrrd(path: Path) -> Image:
    import nrrd

    header = nrrd.read_header(str(path))
    steps = header.get("space directions", np.diag(header.get("spacings", [np.nan])))
    spatial = np.flatnonzero(~np.isnan(steps).any(axis=1))
    if len(spatial) not in (2, 3):
        raise InputError("doesn't give the size of its voxels")
    steps, origin = steps[spatial][:, :3], header.get("space origin", np.zeros(3))
    affine = np.eye(4)
    affine[: steps.shape[1], : len(steps)], affine[: len(origin), 3] = steps.T, origin
    if len(steps) == 2:
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / np.linalg.norm(normal)
    space = header.get("space", "LPS").upper()
    across, back = [word[0] for word in space.split("-")][:2] if "-" in space else space[:2]
    flips = np.diag([-1 if across == "L" else 1, -1 if back == "P" else 1, 1, 1])
    order = [*spatial, *(axis for axis in range(header["dimension"]) if axis not in spatial)]
    sizes = header["sizes"][order].tolist()
    shape = (*(*sizes[: len(spatial)], 1)[:3], *sizes[len(spatial) :])

    def read() -> Any:
        with path.open("rb") as stream:
            return nrrd_voxels(nrrd.read_header(stream), stream, path).transpose(order)

    return Image(shape, flips @ affine, read)


def _open_dicom(path: Path) -> Image:
    import pydicom
    from pydicom.pixels import apply_modality_lut

    header = pydicom.dcmread(path, stop_before_pixels=True)
    if int(header.get("NumberOfFrames") or 1) > 1 or header.get("SamplesPerPixel") != 1:
        raise InputError("holds several frames or colours, not one grey slice")
    if not header.get("PixelSpacing"):
        raise InputError("doesn't give the size of its pixels")
    cosines = header.get("ImageOrientationPatient") or [1, 0, 0, 0, 1, 0]
    across, down = np.array(cosines, float).reshape(2, 3)
    # The spacing between rows comes first.
    height, width = map(float, header.PixelSpacing)
    affine = np.eye(4)
    affine[:3, :3] = np.column_stack([across * width, down * height, np.cross(across, down)])
    affine[:3, 3] = header.get("ImagePositionPatient") or 0

    def read() -> Any:
        whole = pydicom.dcmread(path)
        try:
            return apply_modality_lut(whole.pixel_array, whole).T
        except RuntimeError as problem:
            raise InputError("is compressed in a way that isn't read") from problem

    return Image((header.Columns, header.Rows), _LPS_TO_RAS @ affine, read)
