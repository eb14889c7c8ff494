"""The corrections that a user can make to an import. It imports nothing heavy."""

from dataclasses import dataclass, field
from typing import Literal

from analysis.errors import InputError

Unit = Literal["mm", "cm", "m", "um"]
MILLIMETRES: dict[Unit, float] = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "um": 0.001}
SliceRule = Literal["middle", "largest"]
NO_COLUMN, FILE_COLUMN = "none", "file"
VERTEX_LIMITS, MOST_HUNGARIAN_VERTICES = (100, 20_000), 2500


@dataclass(frozen=True)
class ImportSpec:
    """Whatever is left unset is worked out from the files.

    Parameters
    ----------
    pattern
        How the end of each path reads, such as "{subject}/{structure}_{phase}". * is any text.
    names
        A file's path -> its subject, structure and phase.
    rename
        A structure's inferred name -> the name to give it.
    roles
        A structure's name -> its role in the heart, or "other".
    labels
        A label's number, in a label map or a mesh -> its name.
    split_parts
        Whether the labelled parts of a mesh become separate structures.
    unit
        The unit of the meshes' coordinates.
    handedness
        Whether the files hold "true" hearts or "mirrored" ones.
    keep
        Subjects to keep although they look mirrored, cut off, fragmented or wrongly scaled.
    register
        Register meshes even if they share their triangles.
    vertices
        The number of vertices of a template.
    hungarian
        Match vertices one to one by the Hungarian algorithm, instead of projecting them.
    table
        Which of the tables among the files holds the subjects.
    sheet
        Which sheet of a workbook holds the subjects.
    id_column
        The column that names the subjects.
    types
        A column's name -> number, category or text.
    shapes, extract
        Whether label maps give shapes, and whether they and their images give texture features.
    phase
        The phase that texture is taken from.
    slice
        The slice that texture is taken from: the middle of the mask, or its largest.
    feature_tables
        Which of the tables among the files hold features.
    feature_id_column, region_column, reading_column
        The feature tables' columns that name each row's subject, region and reading. For the last
        two, "none" says that there is no such column, and "file" that each file is one.
    subject_columns
        The feature tables' columns that describe the subject, and are never features.
    """

    pattern: str | None = None
    names: dict[str, tuple[str, str, str]] = field(default_factory=dict)
    rename: dict[str, str] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    labels: dict[int, str] = field(default_factory=dict)
    split_parts: bool | None = None
    unit: Unit | None = None
    keep: tuple[str, ...] = ()
    register: bool = False
    vertices: int = 1000
    hungarian: bool = False
    table: str | None = None
    sheet: str | None = None
    id_column: str | None = None
    types: dict[str, str] = field(default_factory=dict)
    shapes: bool | None = None
    extract: bool | None = None
    phase: str | None = None
    slice: SliceRule | None = None
    feature_tables: tuple[str, ...] | None = None
    feature_id_column: str | None = None
    region_column: str | None = None
    reading_column: str | None = None
    subject_columns: tuple[str, ...] = ()
    handedness: Literal["true", "mirrored"] | None = None

    def __post_init__(self) -> None:
        least, most = VERTEX_LIMITS
        most = MOST_HUNGARIAN_VERTICES if self.hungarian else most
        if not least <= self.vertices <= most:
            raise InputError(
                f"A template can have {least} to {most:,} vertices, not {self.vertices:,}."
            )
