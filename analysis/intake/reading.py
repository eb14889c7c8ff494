"""Reading a cohort's mesh files, the slow step of an import, which no correction repeats."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from analysis.data.arrays import Ints
from analysis.data.progress import Progress, unreported
from analysis.data.shapes import Mesh
from analysis.errors import InputError, counted, listing
from analysis.intake.mesh_formats import READERS, read_mesh
from analysis.intake.sources import SourceFile

_BATCH = 50
# Workers take about a second to start, which less work than this doesn't repay.
_PARALLEL_ABOVE_BYTES = 200_000_000


@dataclass(frozen=True)
class Reading:
    """Each mesh file by name: its mesh, or what is wrong with it. Equal faces are one array."""

    meshes: dict[str, Mesh]
    problems: dict[str, str]


def mesh_files(files: Sequence[SourceFile]) -> list[SourceFile]:
    meshes = [file for file in files if file.suffix in READERS]
    if not meshes:
        kinds = Counter(file.suffix or "suffixless" for file in files)
        found = listing(counted(count, f"{suffix} file") for suffix, count in kinds.most_common())
        raise InputError(
            f"There are no meshes among the files{f', only {found}' if found else ''}. "
            f"Add surfaces in correspondence: {listing(READERS)} files are read."
        )
    return meshes


def read_meshes(files: Sequence[SourceFile], progress: Progress = unreported) -> Reading:
    reading = Reading({}, {})
    shared: dict[bytes, Ints] = {}
    progress("Reading meshes", 0, len(files))
    for batch in _read_batches(files):
        reading.meshes.update({name: _sharing(m, shared) for name, m in batch.meshes.items()})
        reading.problems.update(batch.problems)
        progress("Reading meshes", len(reading.meshes) + len(reading.problems), len(files))
    return reading


def _read_batches(files: Sequence[SourceFile]) -> Iterator[Reading]:
    batches = [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
    if (
        sum(file.path.stat().st_size for file in files if file.path.exists())
        < _PARALLEL_ABOVE_BYTES
    ):
        return map(_read_batch, batches)
    from joblib import Parallel, delayed

    return Parallel(n_jobs=-1, return_as="generator")(map(delayed(_read_batch), batches))


def _read_batch(files: Sequence[SourceFile]) -> Reading:
    reading = Reading({}, {})
    shared: dict[bytes, Ints] = {}
    for file in files:
        try:
            reading.meshes[file.name] = _sharing(read_mesh(file.path), shared)
        except InputError as problem:
            reading.problems[file.name] = f"{file.name} {problem}. Export it again."
    return reading


def _sharing(mesh: Mesh, shared: dict[bytes, Ints]) -> Mesh:
    # Faces take twice the memory of vertices, and a cohort has only a few different sets.
    labels = mesh.face_labels
    return replace(
        mesh,
        faces=shared.setdefault(b"faces" + mesh.faces.tobytes(), mesh.faces),
        face_labels=None if labels is None else shared.setdefault(labels.tobytes(), labels),
    )
