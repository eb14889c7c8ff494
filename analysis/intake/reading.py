"""Reading a cohort's shape files, a slow step which no correction repeats."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from analysis.data.arrays import Ints
from analysis.data.progress import Progress, unreported
from analysis.data.shapes import Mesh
from analysis.errors import InputError, counted, listing
from analysis.intake.formats import READERS, VOLUME_READERS, Reader, Shape, read_shapes, reader_for
from analysis.intake.formats.volumes import NotALabelMapError
from analysis.intake.landmark_tables import holds_landmarks, read_landmark_table
from analysis.intake.parallel import WORTH_WORKERS_S, Runner
from analysis.intake.path_words import without_suffix
from analysis.intake.sources import SourceFile
from analysis.intake.tables import TABLE_SUFFIXES

_MASK_ENDING = re.compile(r"(?i)[_.-](gt|seg|segmentation|mask|labels?)$")
IMAGE_NAME = re.compile(r"(?i)(^|[/_-])(ct|mri?|imaging|image|img|t[12]w?)$")
_BYTES_A_SECOND, _SECONDS_A_VOLUME = 50e6, 0.02


@dataclass(frozen=True)
class Entry:
    """One shape of a file. A file of several gives each its subject or its frame."""

    file: str
    shape: Shape
    subject: str = ""
    frame: int | None = None


@dataclass(frozen=True)
class Reading:
    """Each shape by a name of its own, and the files that gave none. Equal faces are shared."""

    entries: dict[str, Entry] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    images: list[str] = field(default_factory=list)


def read_all(files: Sequence[SourceFile], progress: Progress = unreported) -> Reading:
    readers = _readers(files)
    reading = Reading(images=_images_beside_masks(readers))
    passed_over = set(reading.images)
    calls = [(file, reader) for file, reader in readers.items() if file.name not in passed_over]
    seconds = sum(
        _SECONDS_A_VOLUME * (reader in VOLUME_READERS.values())
        + file.path.stat().st_size / _BYTES_A_SECOND
        for file, reader in calls
        if file.path.exists()
    )
    runner = Runner(progress, parallel=seconds > WORTH_WORKERS_S, local=True)
    shared: dict[bytes, Ints] = {}
    # Beside label maps an image is no fault. Alone, it is what the user must hear about.
    images = {}
    for (file, _), found in zip(calls, runner.map("Reading files", _read, calls, 25), strict=True):
        if isinstance(found, NotALabelMapError):
            images[file.name] = f"{file.name} {found}. Import its segmentation instead."
        elif isinstance(found, InputError):
            reading.problems[file.name] = f"{file.name} {found}. Export it again."
        else:
            for part, shape in found.items():
                add_shape(reading, file.name, part, _sharing(shape, shared))
    named_as_images = all(IMAGE_NAME.search(without_suffix(name)) for name in images)
    if not reading.entries or (len(images) < len(reading.entries) / 2 and not named_as_images):
        reading.problems.update(images)
    else:
        reading.images.extend(images)
    return reading


def _readers(files: Sequence[SourceFile]) -> dict[SourceFile, Reader]:
    readers: dict[SourceFile, Reader] = {
        file: reader for file in files if (reader := reader_for(file.path))
    } or {
        file: read_landmark_table
        for file in files
        if file.suffix in TABLE_SUFFIXES and holds_landmarks(file)
    }
    if not readers:
        kinds = Counter(file.suffix or "suffixless" for file in files)
        found = listing(counted(count, f"{suffix} file") for suffix, count in kinds.most_common())
        only = files[0].name if len(files) == 1 else found
        raise InputError(
            f"There are no shapes among the files{f', only {only}' if only else ''}. "
            f"These are read: {listing(READERS, 30)}, FreeSurfer surfaces, and tables of landmarks."
        )
    return readers


def _images_beside_masks(readers: dict[SourceFile, Reader]) -> list[str]:
    """The volumes that their names alone show to be images, as with x.nii beside x_gt.nii."""
    stems = {
        file.name: without_suffix(file.name)
        for file, reader in readers.items()
        if reader in VOLUME_READERS.values()
    }
    masked = {_MASK_ENDING.sub("", stem) for stem in stems.values() if _MASK_ENDING.search(stem)}
    return [
        name
        for name, stem in stems.items()
        if stem in masked or re.search("(^|/)imagesT[rs]/", name)
    ]


def _read(file: SourceFile, reader: Reader) -> dict[str | int | None, Shape] | InputError:
    try:
        return read_shapes(file.path, reader)
    except InputError as problem:
        return problem


def add_shape(reading: Reading, file: str, part: str | int | None, shape: Shape) -> None:
    subject, frame = (part, None) if isinstance(part, str) else ("", part)
    key = file if part is None else f"{file}, {subject or f'frame {frame}'}"
    reading.entries[key] = Entry(file, shape, subject, frame)


def _sharing(shape: Shape, shared: dict[bytes, Ints]) -> Shape:
    # Faces take twice the memory of vertices, and a cohort has only a few different sets.
    if not isinstance(shape, Mesh):
        return shape
    labels = shape.face_labels
    return replace(
        shape,
        faces=shared.setdefault(b"faces" + shape.faces.tobytes(), shape.faces),
        face_labels=None if labels is None else shared.setdefault(labels.tobytes(), labels),
    )
