"""Readers of label maps. Each gives masks whose affine leads to RAS millimetres."""

import bz2
import gzip
import io
import math
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from analysis.data.arrays import Floats
from analysis.data.masks import LabelMap, Mask
from analysis.errors import CUT_OFF, InputError
from analysis.intake.limits import MOST_FRAMES, MOST_VOXEL_ELONGATION, MOST_VOXELS, check_count
from analysis.intake.sources import detached_file

# No stream that gzip or zlib packed grows more than this.
_MOST_INFLATION = 1032
_MOST_LABELS = 250
_META_TYPES = {
    "CHAR": "i1",
    "UCHAR": "u1",
    "SHORT": "i2",
    "USHORT": "u2",
    "INT": "i4",
    "UINT": "u4",
}
_META_TYPES |= {"LONG_LONG": "i8", "ULONG_LONG": "u8", "FLOAT": "f4", "DOUBLE": "f8"}


class NotALabelMapError(InputError):
    """A picture of the anatomy, which often lies beside its segmentation."""


def read_nifti(path: Path) -> LabelMap | dict[int, LabelMap]:
    import nibabel

    image: Any = nibabel.load(path)
    _check_size(image.shape)
    unit = image.header.get_xyzt_units()[0] if hasattr(image.header, "get_xyzt_units") else "mm"
    scale = {"meter": 1000, "micron": 0.001}.get(unit, 1)
    # nibabel takes the sform where there is one, which alone can hold a shear.
    return _frames(nifti_voxels(image, path), np.diag([scale, scale, scale, 1]) @ image.affine)


def nifti_voxels(image: Any, path: Path) -> Any:
    is_packed = path.suffix.lower() != ".nii"
    # nibabel fills the memory that the header asks for before it finds the file too short.
    claimed = math.prod(map(int, image.shape)) * image.get_data_dtype().itemsize
    if claimed > path.stat().st_size * (_MOST_INFLATION if is_packed else 1):
        raise InputError(CUT_OFF)
    if not is_packed:
        return np.asarray(image.dataobj)
    with gzip.open(path) as stream:
        values = np.asarray(type(image).from_stream(stream).dataobj)
        # Only the end of the stream has its checksum, and nibabel stops short of it.
        stream.read(2**20)
    return values


def _inflated(inflater: Any, packed: bytes, most_bytes: int) -> bytes:
    """A stream that doesn't end, with its checksum, within that many bytes is refused."""
    data: bytes = inflater.decompress(packed, most_bytes + 1)
    if not inflater.eof:
        raise InputError(CUT_OFF)
    return data


def nrrd_voxels(header: dict[str, Any], stream: IO[bytes], path: Path) -> Any:
    """pynrrd would open any file that a header names, and unpack a stream of any length."""
    import nrrd

    def taken(field: str) -> Any:
        return header.pop(field.replace(" ", ""), header.pop(field, None))

    name, lines = taken("data file"), taken("line skip")
    data = stream.read() if name is None else detached_file(path, name).read_bytes()
    data = data.split(b"\n", lines)[lines] if lines else data
    if header["encoding"] in ("gzip", "gz", "bzip2", "bz2"):
        inflater = zlib.decompressobj(47) if "gz" in header["encoding"] else bz2.BZ2Decompressor()
        # The widest type has eight bytes, and a skipped header is short.
        data = _inflated(inflater, data, 8 * math.prod(map(int, header["sizes"])) + 2**20)
        header["encoding"] = "raw"
    buffer = io.BytesIO(data)
    values = nrrd.read_data(header, buffer)
    if buffer.read(1):
        raise InputError("holds more voxels than its header says")
    return values


def read_nrrd(path: Path) -> LabelMap | dict[int, LabelMap]:
    import nrrd

    with path.open("rb") as stream:
        header = nrrd.read_header(stream)
        _check_size(header["sizes"])
        values = nrrd_voxels(header, stream, path)
    steps = header.get("space directions", np.diag(header.get("spacings", [np.nan] * 3)))
    spatial = ~np.isnan(np.diag(steps) if "spacings" in header else steps[:, 0])
    if spatial.sum() != 3:
        raise InputError("doesn't give the size of its voxels in three dimensions")
    values = np.moveaxis(values, np.flatnonzero(spatial), range(3))
    space = header.get("space", "LPS").upper()
    across, back = [word[0] for word in space.split("-")][:2] if "-" in space else space[:2]
    flips = [-1 if across == "L" else 1, -1 if back == "P" else 1]
    affine = _affine(steps[spatial][:, :3], header.get("space origin", np.zeros(3)), [*flips, 1])
    segments = [key[: -len("Name")] for key in header if re.fullmatch(r"Segment\d+_Name", key)]
    if not segments:
        return _frames(values, affine)
    # Slicer puts segments that overlap in separate layers.
    layers = [
        label_map_of(layer, affine)
        for layer in np.moveaxis(values.reshape(*values.shape[:3], -1), 3, 0)
    ]
    found = LabelMap({})
    for index, segment in enumerate(segments):
        label = int(header.get(f"{segment}LabelValue", 1))
        masks = layers[int(header.get(f"{segment}Layer", index if len(layers) > 1 else 0))].masks
        number = label if len(layers) == 1 else index + 1
        found.label_names[number] = header[f"{segment}Name"]
        if label in masks:
            found.masks[number] = masks[label]
    return found


def read_meta_image(path: Path) -> LabelMap | dict[int, LabelMap]:
    head, source, data = re.split(
        rb"ElementDataFile\s*=\s*(.*?)\r?(?:\n|$)", path.read_bytes(), maxsplit=1
    )
    header = dict(re.findall(r"(\w+)\s*=\s*(.*\S)", head.decode(errors="replace")))
    shape = [int(size) for size in header["DimSize"].split()]
    _check_size(shape)

    def numbers(default: Floats, *keys: str) -> Floats:
        text = next((header[key] for key in keys if key in header), None)
        return default if text is None else np.array(text.split(), float).reshape(default.shape)

    big_endian = "True" in (header.get("BinaryDataByteOrderMSB"), header.get("ElementByteOrderMSB"))
    dtype = np.dtype("<>"[big_endian] + _META_TYPES[header["ElementType"].removeprefix("MET_")])
    if source != b"LOCAL":
        data = detached_file(path, source.decode()).read_bytes()
    if header.get("CompressedData") == "True":
        data = _inflated(zlib.decompressobj(47), data, math.prod(shape) * dtype.itemsize)
    values = np.frombuffer(data, dtype, math.prod(shape)).reshape(shape, order="F")
    directions = numbers(np.eye(len(shape)), "TransformMatrix", "Rotation", "Orientation")
    steps = directions * numbers(np.ones(len(shape)), "ElementSpacing", "ElementSize")[:, None]
    origin = numbers(np.zeros(len(shape)), "Offset", "Position", "Origin")
    return _frames(values, _affine(steps[:3, :3], origin[:3], [-1, -1, 1]))


def _check_size(shape: Sequence[int]) -> None:
    if len(shape) < 3:
        raise InputError("is a single slice, not a volume")
    if min(shape) < 1:
        raise InputError(CUT_OFF)
    if (voxels := math.prod(map(int, shape))) > MOST_VOXELS:
        raise InputError(f"claims {voxels:,} voxels, and the limit is {MOST_VOXELS:,}")


def _affine(steps: Floats, origin: Floats, flips: list[int]) -> Floats:
    return np.diag([*flips, 1]) @ np.vstack([np.column_stack([steps.T, origin]), [0, 0, 0, 1]])


def _frames(values: Any, affine: Floats) -> LabelMap | dict[int, LabelMap]:
    frames = np.moveaxis(values.reshape(*values.shape[:3], -1), 3, 0)
    check_count(len(frames), MOST_FRAMES, "frames")
    if len(frames) == 1:
        return label_map_of(frames[0], affine)
    # A series is often segmented at two frames only.
    segmented = {n: label_map_of(frame, affine) for n, frame in enumerate(frames) if frame.any()}
    return segmented or LabelMap({})


def label_map_of(values: Any, affine: Floats) -> LabelMap:
    from scipy.ndimage import find_objects

    if not np.isfinite(affine).all() or abs(np.linalg.det(affine)) < 1e-12:
        raise InputError("has voxels of no size")
    # Meshing a needle would take more memory than any volume.
    if np.linalg.cond(affine[:3, :3]) > MOST_VOXEL_ELONGATION:
        raise InputError(
            f"has voxels over {MOST_VOXEL_ELONGATION:,} times as long as they are wide"
        )
    labels = _whole_numbers(values)
    # Both the search and the comparisons run fastest along memory.
    along_memory = np.argsort(labels.strides)[::-1]
    masks = {}
    for label, box in enumerate(find_objects(labels.transpose(along_memory)), 1):
        if box:
            box = tuple(box[axis] for axis in np.argsort(along_memory))
            voxels = labels[box] == label
            start = tuple(side.start for side in box)
            masks[label] = Mask(np.packbits(voxels), start, voxels.shape, labels.shape, affine)
    return LabelMap(masks)


def _whole_numbers(values: Any) -> Any:
    is_float = values.dtype.kind == "f"
    values = np.nan_to_num(values) if is_float else values
    labels = np.rint(values) if is_float else values
    if is_float and np.abs(values - labels).max() > 0.01:
        if values.min() >= 0 and values.max() <= 1.001:
            raise NotALabelMapError("holds probabilities or intensities, not labels")
        raise NotALabelMapError("is an image, not a label map")
    line = labels.ravel("K")[:: labels.size // 2_000_000 + 1]
    if (
        labels.min() < 0
        or labels.max() > 65_535
        or np.count_nonzero(np.bincount(line.astype(int))) > _MOST_LABELS
    ):
        raise NotALabelMapError("is an image, not a label map")
    return labels.astype(np.uint16, copy=False) if labels.dtype != np.uint8 else labels
