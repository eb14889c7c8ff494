"""Reading a cohort from files on this machine, for the command and the API."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.data.progress import Progress, unreported
from analysis.data.study import Study
from analysis.intake.cohort_draft import Draft
from analysis.intake.contents import has_shape_files, read_contents, read_with_images
from analysis.intake.features.cells import chosen_features, read_feature_table, tables_among
from analysis.intake.labels import label_names, names_among
from analysis.intake.sources import SourceFile, list_files
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import read_sheets

Location = str | PathLike[str]
Locations = Location | Iterable[Location]


def read_draft(
    sources: Locations,
    table: Location | None,
    spec: ImportSpec,
    progress: Progress = unreported,
    *,
    images: Locations = (),
    features: Locations = (),
) -> Draft:
    """Read files where they lie. They are never changed."""
    paths, image_paths, feature_paths = map(_paths, (sources, images, features))
    with TemporaryDirectory(prefix="cohortshape-") as scratch:

        def listed(own: list[Path]) -> list[SourceFile]:
            return list_files(own, Path(scratch)) if own else []

        # Listed together, shapes and images of the same name are told apart by their folders.
        everything = list_files(paths + image_paths or feature_paths, Path(scratch))
        named = {file.path: file for file in everything}
        files, image_files = ([named[f.path] for f in listed(own)] for own in (paths, image_paths))
        # Tables come first, so that a bad one is reported before the wait.
        given = [file for path in feature_paths for file in listed([path])]
        held = [read_feature_table(file, None if table else spec.sheet) for file in given]
        if table and not spec.sheet and any(f.path == Path(table).absolute() for f in given):
            # Its thousands of features are no columns of the subject table.
            table = None
        rest = [file for file in everything if file.path not in {own.path for own in given}]
        is_bare = not (held or image_paths or has_shape_files(files))
        among = tables_among(rest) if table is None or is_bare else []
        if is_bare or spec.feature_tables:
            held += chosen_features(among, spec, beside_shapes=False)
        sheets = [own.sheet for own in among if own not in held]
        if table is not None:
            sheets = read_sheets(SourceFile(Path(table).name, Path(table)))
            spec = replace(spec, table=Path(table).name)
        labels = {} if spec.labels else names_among(list(named), paths + image_paths)
        if image_paths:
            contents = read_with_images(files, image_files, progress)
            spec = replace(spec, extract=spec.extract is not False)
        else:
            seek = bool(spec.extract)
            contents = read_contents(files, progress, has_features=bool(held), seek_images=seek)
        draft = Draft(contents, sheets, held, labels, spec)
        # What was unpacked is about to go, and the quick checks should come before the wait.
        if draft.images and draft.notes:
            draft.images.extract(progress)
        return draft


def read_study(
    sources: Locations = (),
    table: Location | None = None,
    spec: ImportSpec | None = None,
    *,
    labels: Location | Mapping[int, str] | None = None,
    images: Locations | None = None,
    features: Locations | None = None,
) -> Study:
    """Read a cohort from a folder, a ZIP or files of meshes, label maps or landmarks.

    Without `table`, one that lies among the shapes is used. `labels` is a preset, a JSON file or
    a mapping of number to name. `images` are measured for texture, under the masks beside them or
    the label maps among `sources`. `features` are tables of radiomic features, one a reading. See
    the study's `excluded` and `notes` for what was left out or assumed.
    """
    spec = spec or ImportSpec()
    if labels is not None:
        spec = replace(
            spec, labels=dict(labels) if isinstance(labels, Mapping) else label_names(Path(labels))
        )
    return read_draft(sources, table, spec, images=images or (), features=features or ()).finish()


def _paths(given: Locations) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else list(map(Path, given))
