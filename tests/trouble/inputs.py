"""Cut-off and altered files, and what may come of reading them.

Each trial ends in one of these, or in an AssertionError:

refused     an InputError that names the file
unchanged   what the whole file gives
shorter     a cut-off file whose format states no length, read rightly as far as it goes
different   an altered file whose format has no checksum, read as a valid shape or table
"""

import re
import shutil
from dataclasses import astuple
from tempfile import TemporaryDirectory

import numpy as np

from analysis.data.shapes import Mesh
from analysis.errors import InputError
from analysis.intake.features.cells import tables_among
from analysis.intake.formats.images import open_image
from analysis.intake.reading import read_all
from analysis.intake.sources import SourceFile, list_files
from analysis.workspace.workspace import Workspace

CHECKSUMMED = (".gz", ".mgz", ".zip", ".xlsx", ".cohortshape")
# These state no length; and in the other text files, a cut within the last number can't be seen.
OPEN_ENDED = (".obj", ".particles", ".fcsv", ".tps", ".csv", ".tsv")
_LAST_NUMBER_BYTES = 8
_NUMBERS = (0, -1, 1, 3, 255, 65_536, 10**7, 2**31 - 1, 2**32, 10**19, "nan", "1e39", "", "x")


def cut(content, rng):
    # Cuts near the end are the hardest to notice.
    return content[: len(content) - max(1, int(len(content) * rng.random() ** 3))]


def flipped(content, rng):
    changed = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        changed[_place(content, rng)] ^= rng.choice([1 << rng.randrange(8), rng.randrange(1, 256)])
    return bytes(changed)


def renumbered(content, rng):
    """A count, an index or a coordinate becomes an awkward number, as text or in binary."""
    numbers = list(re.finditer(rb"-?\d[\d.]*", content))
    if numbers and rng.random() < 0.7:
        number = numbers[_place(numbers, rng)]
        text = str(rng.choice(_NUMBERS)).encode()
        return content[: number.start()] + text + content[number.end() :]
    at, value = _place(content, rng), rng.choice([0, 2**15 - 1, 2**31 - 1, 2**32 - 1])
    return content[:at] + value.to_bytes(4, rng.choice(["little", "big"])) + content[at + 4 :]


def spliced(content, rng):
    """A stretch is lost, doubled or zeroed, as by a bad copy."""
    start = _place(content, rng)
    # Never all of it: a gzip file twice over is a valid one.
    stop = start + min(rng.choice([1, 4, 30, 512]), len(content) // 2)
    stretch = content[start:stop]
    return content[:start] + rng.choice([b"", stretch * 2, bytes(len(stretch))]) + content[stop:]


def _place(items, rng):
    # Headers decide most, and come first.
    return int(len(items) * rng.random() ** rng.choice([1, 4]))


DAMAGES = (cut, flipped, renumbered, spliced)


def contents(path):
    """What an import makes of a file, as lists of rows."""
    file = SourceFile(path.name, path)
    if path.suffix == ".zip":
        scratch = path.with_name("unpacked")
        try:
            return [[own.path.read_bytes()] for own in list_files([path], scratch)]
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    if path.suffix == ".cohortshape":
        with TemporaryDirectory() as scratch:
            workspace = Workspace(scratch)
            study = workspace.open(workspace.restore(path))
            return [[study.version], *(own.vertices.tolist() for own in study.shapes)]
    if path.name.startswith("image."):
        try:
            image = open_image(path)
            return [image.affine.tolist(), image.voxels().tolist()]
        except InputError as problem:
            raise InputError(f"{path.name} {problem}") from problem
    if path.name.startswith("table."):
        tables = [own.sheet.cells for own in tables_among([file])]
        return [[list(cells.columns), *cells.to_numpy().tolist()] for cells in tables]
    reading = read_all([file])
    if reading.problems:
        raise InputError(*reading.problems.values())
    return [part for entry in reading.entries.values() for part in _parts(entry.shape, path)]


def _parts(shape, path):
    if isinstance(shape, Mesh):
        vertices, faces = shape.vertices, shape.faces
        assert vertices.shape[1:] == faces.shape[1:] == (3,)
        assert ((faces >= 0) & (faces < len(vertices))).all()
        # In a file of several subjects, a bad value leaves out that subject at a later step.
        assert np.isfinite(vertices).all() or path.suffix in (".csv", ".tps")
        return [vertices.tolist(), faces.tolist()]
    for mask in shape.masks.values():
        assert 0 < mask.volume_ml < np.inf
    return [
        [label, *(np.asarray(field).tolist() for field in astuple(mask))]
        for label, mask in shape.masks.items()
    ]


def trials(path, rng, count):
    """The outcomes of reading `count` damaged versions of a file."""
    whole, truth = path.read_bytes(), contents(path)
    assert truth
    try:
        for number in range(count):
            damage = DAMAGES[number % len(DAMAGES)]
            path.write_bytes(damaged := damage(whole, rng))
            yield _outcome(path, truth, damage, len(whole) - len(damaged))
    finally:
        path.write_bytes(whole)


def _outcome(path, truth, damage, lost):
    try:
        found = contents(path)
    except InputError as problem:
        message = str(problem)
    else:
        message = None
    if message is not None:
        assert path.name in message, message
        return "refused"
    if found == truth:
        return "unchanged"
    # A ZIP has no checksum for its list of names, but has one for each file.
    if path.suffix == ".zip" and all(part in truth for part in found):
        return "different"
    assert path.suffix not in CHECKSUMMED, f"{path.name} was misread in spite of its checksum"
    if damage is not cut:
        return "different"
    in_last_number = path.stem.startswith("text") and lost <= _LAST_NUMBER_BYTES
    assert path.suffix in OPEN_ENDED or in_last_number, f"{path.name} less {lost} bytes was read"
    # The last part of a file of several may have lost its scale or its id.
    parts = found[:-2] if path.suffix in (".tps", ".csv") and path.stem != "table" else found
    for own, right in zip(parts, truth, strict=False):
        assert own[:-1] == right[: max(len(own) - 1, 0)], f"{path.name} less {lost} bytes differs"
    return "shorter"
