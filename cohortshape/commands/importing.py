"""The command that turns files into a study."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from analysis.errors import counted, listing
from analysis.intake.spec import ImportSpec, SliceRule, Unit
from cohortshape.commands.options import DEFAULTS, Shared, pairs, split
from cohortshape.console import print_json, print_list, progress_bar


def import_(
    *sources: Path,
    name: str,
    table: Path | None = None,
    images: Path | None = None,
    features: Annotated[tuple[Path, ...], Parameter(consume_multiple=True)] = (),
    sheet: str | None = None,
    id_column: str | None = None,
    type: tuple[str, ...] = (),
    pattern: str | None = None,
    labels: str | None = None,
    parts: Literal["split", "whole"] | None = None,
    rename: tuple[str, ...] = (),
    role: tuple[str, ...] = (),
    unit: Unit | None = None,
    handedness: Literal["true", "mirrored"] | None = None,
    keep: tuple[str, ...] = (),
    register: bool = False,
    vertices: int = ImportSpec.vertices,
    hungarian: bool = False,
    phase: str | None = None,
    slice: SliceRule | None = None,
    subject_columns: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    feature_id_column: str | None = None,
    region_column: str | None = None,
    reading_column: str | None = None,
    replace: bool = False,
    shared: Shared = DEFAULTS,
) -> None:
    """Store shapes, images or radiomic features, and their subject table, as a study.

    Parameters
    ----------
    sources
        Folders, ZIP archives or files of label maps, meshes or landmarks.
    name
        The study's name.
    table
        A CSV or Excel table. Defaults to one that lies among the shapes.
    images
        A folder or ZIP of images to take texture from, under the masks beside them or else the
        label maps among the sources.
    features
        Tables of radiomic features, one a reading. Without --table, also the subject table.
    sheet
        The workbook's sheet that holds the subjects.
    id_column
        The column that names the subjects.
    type
        COLUMN=number, category or text.
    pattern
        How the end of each path reads, such as {subject}/{structure}_{phase}.
    labels
        A JSON file of number -> name, or a preset: acdc, mnms, kits, abdomenct-1k, ct-org,
        totalsegmentator-v1 or totalsegmentator-v2.
    parts
        Whether labelled parts become separate structures.
    rename
        STRUCTURE=NEW_NAME.
    role
        STRUCTURE=lv_endo, lv_epi, lv_myocardium, rv, biventricular_epi, heart, lesion or other.
    unit
        The unit of the meshes' coordinates.
    handedness
        Whether the files hold true hearts or their mirror images. By default the RVs' shape tells.
    keep
        Subjects to keep although they look mirrored, cut off, fragmented or wrongly scaled.
    register
        Register meshes even if they share their triangles.
    vertices
        The number of vertices of a template.
    hungarian
        Match vertices one to one, instead of projecting them onto the surface.
    phase
        The phase that texture is taken from. Defaults to ES.
    slice
        The slice that texture is taken from. Defaults to middle for hearts, or else largest.
    subject_columns
        Columns of the feature tables that describe the subject, and are never features.
    feature_id_column
        The column that names the subjects in the feature tables, if it differs from the table's.
    region_column
        The feature tables' column of regions; or file, if each file is one; or none.
    reading_column
        The feature tables' column of repeat readings; or none.
    replace
        Replace a study of the same name.
    """
    from analysis.intake.draft import read_draft
    from analysis.intake.labels import label_names

    workspace = shared.open()
    workspace.check_name(name, replace=replace)
    spec = ImportSpec(
        pattern=pattern,
        rename=pairs(rename),
        roles=pairs(role),
        labels=label_names(labels) if labels else {},
        split_parts=None if parts is None else parts == "split",
        unit=unit,
        handedness=handedness,
        keep=split(keep),
        register=register,
        vertices=vertices,
        hungarian=hungarian,
        sheet=sheet,
        id_column=id_column,
        types=pairs(type),
        phase=phase,
        slice=slice,
        subject_columns=split(subject_columns),
        feature_id_column=feature_id_column,
        region_column=region_column,
        reading_column=reading_column,
    )
    with progress_bar() as progress, workspace.checkpoints(name) as checkpoints:
        draft = read_draft(sources, table, spec, progress, images=images or (), features=features)
        study = draft.finish(progress, checkpoints)
        workspace.save(study, name, replace=replace)
    summary = draft.summary(study)
    if shared.json:
        return print_json({"name": name, **summary})
    read_in = f", read in {summary['unit']}" if summary["unit"] else ""
    print(f"Imported '{name}': {counted(len(summary['subjects']), 'subject')}{read_in}.")
    if summary["join"]["id_column"]:
        print(
            f"{summary['join']['matched']:,} were matched to rows by "
            f"{summary['join']['id_column']}."
        )
    print_list("Structures", (f"{name} ({role})" for name, role in summary["roles"].items()))
    print_list("Phases", filter(None, [listing(summary["phases"])]))
    print_list("Features", map(_described, summary["readings"]))
    print_list("Columns", (f"{name} ({kind})" for name, kind in summary["columns"].items()))
    print_list("Left out", (f"{out['subject']}: {out['reason']}" for out in summary["excluded"]))
    print_list("Notes", summary["notes"])


def _described(reading: dict[str, Any]) -> str:
    which = f"{reading['region']} reading {reading['reading']}".strip()
    sizes = (
        f"{counted(reading['features'], 'feature')} of {counted(reading['subjects'], 'subject')}"
    )
    return f"{which}{' (simulated)' if reading['simulated'] else ''}: {sizes}"
