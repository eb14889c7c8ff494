"""Telling images from masks, and finding the image that each mask was drawn on."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from analysis.data.arrays import Floats
from analysis.data.masks import LabelMap
from analysis.data.names import words
from analysis.data.progress import Progress
from analysis.errors import InputError
from analysis.intake.formats import VOLUME_READERS, read_shapes, reader_for
from analysis.intake.formats.images import is_image_format, open_image
from analysis.intake.formats.volumes import NotALabelMapError, label_map_of
from analysis.intake.join import match_ids
from analysis.intake.naming import FileName, candidate_names
from analysis.intake.parallel import Runner
from analysis.intake.path_words import without_suffix
from analysis.intake.reading import IMAGE_NAME, Entry, Reading, add_shape
from analysis.intake.repeats import without_reader
from analysis.intake.sources import SourceFile

_MASK_WORD = re.compile(r"gt|seg|segmentations?|(mask|label)s?(tr|ts|maps?)?|rois?")
_IMAGE_WORD = re.compile(r"(image|img|scan)s?(tr|ts)?|imaging|dicoms?|tr|ts")
# A DICOM file's suffix, and nnU-Net's number of an image's first channel.
_NO_PART_OF_THE_NAME = re.compile(r"(?i)\.(dcm|ima)$|(?<=imagesT[rs]/)(.*)_0000$")


@dataclass(frozen=True)
class ImageFile:
    path: Path
    shape: tuple[int, ...]
    affine: Floats


@dataclass(frozen=True)
class ImageReading:
    """The images' headers by file, and the masks. `problems` are those of images."""

    images: dict[str, ImageFile] = field(default_factory=dict)
    masks: Reading = field(default_factory=Reading)
    problems: dict[str, str] = field(default_factory=dict)


def read_images(
    files: Sequence[SourceFile], others: Sequence[SourceFile], known: Reading, progress: Progress
) -> ImageReading:
    """Find the images among `files`, and their masks there or else among the `others`.

    What is `known` already is not read again.
    """
    volumes = [file for file in dict.fromkeys([*files, *others]) if _is_volume(file)]
    # A folder that holds everything, such as "segmentations", tells no file from another.
    folders = zip(*(file.name.split("/")[:-1] for file in volumes), strict=False)
    root = sum(len(own[0]) + 1 for own in takewhile(lambda own: len(set(own)) == 1, folders))
    beside = set(files)
    as_masks = {
        file
        for file in volumes
        if file not in beside or any(map(_MASK_WORD.fullmatch, words(file.name[root:])))
    }
    masked = {_likeness(file.name) for file in as_masks}
    entries: dict[str, dict[str, Entry]] = defaultdict(dict)
    for key, entry in known.entries.items():
        entries[entry.file][key] = entry
    # Names come first, as an image of few grey levels would pass for a label map.
    unnamed = [file for file in volumes if file not in as_masks]
    images = [
        file
        for file in unnamed
        if _likeness(file.name) in masked
        or (as_masks and IMAGE_NAME.search(_stem(file.name)))
        or file.name in known.images
        or not reader_for(file.path)
    ]
    found, named_images = ImageReading(), set(images)
    others = [file for file in volumes if file not in named_images]
    unread = [file for file in others if file.name not in entries]
    read = Runner(progress, local=True).map(
        "Reading masks", _read_mask, [(file,) for file in unread], 25
    )
    contents = dict(zip(unread, read, strict=True))
    for file in others:
        content = contents.get(file)
        if content is None:
            found.masks.entries.update(entries[file.name])
        elif isinstance(content, NotALabelMapError):
            images += [file] if file in beside else []
        elif isinstance(content, InputError):
            found.masks.problems[file.name] = f"{file.name} {content}. Export it again."
        else:
            for frame, label_map in content.items():
                add_shape(found.masks, file.name, frame, label_map)
    for file in images:
        try:
            found.images[file.name] = ImageFile(file.path, *open_image(file.path)[:2])
        except InputError as problem:
            found.problems[file.name] = f"{file.name} {problem}. Export it again."
    own = {file.name for file in files}
    if any(entry.file in own for entry in found.masks.entries.values()):
        # Masks that came with the images are the ones that were drawn on them.
        for held in (found.masks.entries, found.masks.problems):
            for key in [key for key in held if getattr(held[key], "file", key) not in own]:
                del held[key]
    return found


def images_of(
    entries: Mapping[str, Entry], names: Mapping[str, FileName], images: Sequence[str]
) -> dict[str, list[str]]:
    """For each mask, the images of the same name, or else those of its subject and phase."""
    alike = defaultdict(list)
    for image in images:
        alike[_likeness(image)].append(image)
    found = {key: alike.get(_likeness(entry.file), []) for key, entry in entries.items()}
    if all(found.values()):
        return found
    phases = defaultdict(set)
    for key in entries:
        phases[names[key].subject].add(names[key].phase)
    subjects = {subject: subject for subject in phases}

    def places(naming: list[FileName]) -> dict[tuple[str, str], list[str]]:
        matched = match_ids((name.subject for name in naming), subjects)[0]
        placed = defaultdict(list)
        for image, name in zip(images, naming, strict=True):
            if name.subject in matched:
                placed[matched[name.subject], name.phase].append(image)
        return placed

    placed = max(map(places, candidate_names(list(map(_stem, images)))), key=len)
    for key, entry in entries.items():
        subject, _, phase = names[key]
        needs_no_phase = entry.frame is not None or len(phases[subject]) == 1
        phaseless = placed[subject, ""] if needs_no_phase else []
        found[key] = found[key] or placed[subject, phase] or phaseless
    return found


def _is_volume(file: SourceFile) -> bool:
    return is_image_format(file.path) or reader_for(file.path) in VOLUME_READERS.values()


def _stem(path: str) -> str:
    return _NO_PART_OF_THE_NAME.sub(lambda found: found[2] or "", without_suffix(path))


def _likeness(path: str) -> tuple[str, ...]:
    """What the paths of an image and its mask share, as imagesTr/x_0000 and labelsTr/x do."""
    own = words(without_reader(_stem(path))[0])
    return tuple(w for w in own if not _MASK_WORD.fullmatch(w) and not _IMAGE_WORD.fullmatch(w))


def _read_mask(file: SourceFile) -> dict[str | int | None, LabelMap] | InputError:
    try:
        # A single slice is a mask like any other here, though it is no shape.
        if is_image_format(file.path) and (image := open_image(file.path)).shape[2:] == (1, 1):
            return {None: label_map_of(image.voxels()[..., 0], image.affine)}
        return {
            part: own for part, own in read_shapes(file.path).items() if isinstance(own, LabelMap)
        }
    except InputError as problem:
        return problem
