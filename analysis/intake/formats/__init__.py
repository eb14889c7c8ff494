"""The table of file formats. A reader takes a path, and returns what the file holds."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from analysis.data.masks import LabelMap
from analysis.data.shapes import Mesh
from analysis.errors import CUT_OFF, InputError
from analysis.intake.formats import landmarks, surfaces, volumes
from analysis.intake.isolation import isolated

Shape = Mesh | LabelMap
Reader = Callable[[Path], Shape | dict[str, Mesh] | dict[int, LabelMap]]
"""A file of several shapes gives its subjects by id, or its frames by number."""

VOLUME_READERS: dict[str, Reader] = {
    ".nii": volumes.read_nifti,
    ".nii.gz": volumes.read_nifti,
    ".mgz": volumes.read_nifti,
    ".nrrd": volumes.read_nrrd,
    ".nhdr": volumes.read_nrrd,
    ".mha": volumes.read_meta_image,
    ".mhd": volumes.read_meta_image,
}
READERS: dict[str, Reader] = {
    ".vtk": surfaces.read_legacy_vtk,
    ".vtp": surfaces.read_vtp,
    ".vtu": surfaces.read_vtu,
    ".ply": surfaces.read_ply,
    ".obj": surfaces.read_obj,
    ".off": surfaces.read_off,
    ".stl": surfaces.read_stl,
    ".gii": surfaces.read_gifti,
    ".gii.gz": surfaces.read_gifti,
    **VOLUME_READERS,
    ".particles": landmarks.read_particles,
    ".fcsv": landmarks.read_fcsv,
    ".mrk.json": landmarks.read_markups,
    ".tps": landmarks.read_tps,
}
NATIVE_READERS: set[Reader] = {
    READERS[suffix] for suffix in (".vtk", ".vtp", ".vtu", ".obj", ".gii")
}
"""These parse in compiled code, and so run in a process of their own."""
SUFFIX = re.compile(f"(?i)({'|'.join(map(re.escape, [*READERS, '.json']))})$")
_FREESURFER_TRIANGLES = b"\xff\xff\xfe"


def reader_for(path: Path) -> Reader | None:
    suffix = found[0].lower() if (found := SUFFIX.search(path.name)) else ""
    # Two formats have no suffix of their own.
    if (suffix == ".json" or path.name.startswith(("lh.", "rh."))) and suffix not in READERS:
        start = b""
        with suppress(OSError), path.open("rb") as stream:
            start = stream.read(500)
        if start.startswith(_FREESURFER_TRIANGLES):
            return surfaces.read_freesurfer
        return landmarks.read_markups if b"markups" in start else None
    return READERS.get(suffix)


def read_shapes(path: Path, reader: Reader | None = None) -> dict[str | int | None, Shape]:
    """Read a file. An InputError says what is wrong, worded to follow the file's name."""
    reader = reader or reader_for(path)
    try:
        if reader is None or not path.stat().st_size:
            raise InputError("is empty" if reader else "is in no format of shapes")
        content = isolated(reader, path) if reader in NATIVE_READERS else reader(path)
    except (InputError, ImportError):
        raise
    except MemoryError as problem:
        raise InputError("is damaged, or needs more memory than is free") from problem
    except (FileNotFoundError, PermissionError) as problem:
        raise InputError(f"can't be opened ({problem.strerror})") from problem
    except Exception as problem:
        # The parsers raise whatever their first bad index or cast happens to raise.
        raise InputError(CUT_OFF) from problem
    if isinstance(content, Mesh) and not np.isfinite(content.vertices).all():
        raise InputError("has coordinates that are NaN or infinite")
    if isinstance(content, Mesh) and content.faces.size:
        content = surfaces.with_tagged_space(content, path)
    return dict(content.items()) if isinstance(content, dict) else {None: content}
