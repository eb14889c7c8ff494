"""A cohort: its shapes, its features and its subject table, joined by id."""

import hashlib
import html
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats, Ints
from analysis.data.body_size import with_body_size
from analysis.data.columns import ColumnType, cell_text, column_type, typed_table
from analysis.data.features import FeatureSet, Slices
from analysis.data.inspection import Inspection, Masks, Originals
from analysis.data.names import find_name, natural_order
from analysis.data.roles import (
    END_DIASTOLE,
    END_SYSTOLE,
    ROLE_LABELS,
    ROLES,
    VENTRICULAR,
    Role,
    role_from_name,
)
from analysis.data.shapes import NO_FACES, Handedness, ShapeSet, body_of
from analysis.errors import InputError, counted, listing

COMMON_SHARE = 0.9


@dataclass(frozen=True)
class Exclusion:
    subject: str
    reason: str


Judgement = Literal["error", "anatomy"]


@dataclass(frozen=True)
class Verdict:
    """What a reviewer made of an unusual shape: a faulty segmentation, or real anatomy."""

    subject: str
    structure: str
    phase: str
    judgement: Judgement


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Shapes in correspondence or features, and a table with one row for each subject who has any.

    The table's rows are in the natural order of the ids, so that no result depends on the order
    of the input. A column's dtype is its type: float, categorical or text.

    `excluded` is what the import left out. `withheld` are the subjects whom the user has excluded
    since: they stay in the study, and out of every analysis. `labels` are the names of the label
    maps' numbers, for reading a new patient's.
    """

    table: pd.DataFrame
    shapes: tuple[ShapeSet, ...]
    excluded: tuple[Exclusion, ...] = ()
    notes: tuple[str, ...] = ()
    inspections: tuple[Inspection, ...] = ()
    originals: Originals | None = None
    withheld: tuple[Exclusion, ...] = ()
    labels: dict[int, str] = field(default_factory=dict)
    masks: Masks | None = None
    verdicts: tuple[Verdict, ...] = ()
    features: tuple[FeatureSet, ...] = ()
    slices: Slices | None = None

    def __post_init__(self) -> None:
        if not self.shapes and not self.features:
            raise InputError("A study needs at least one shape or feature.")
        measured = {
            inspection.subject for inspection in self.inspections if inspection.measured_only
        }
        ids = [shapes.ids for shapes in self.shapes] + [own.ids for own in self.features]
        subjects = sorted(measured.union(*ids), key=natural_order)
        table = self.table.reindex(pd.Index(subjects, dtype="str", name="subject"))
        object.__setattr__(self, "table", table)

    @classmethod
    def from_arrays(
        cls,
        vertices: Floats | Mapping[Any, Floats],
        faces: Ints | Mapping[str, Ints] | None = None,
        table: pd.DataFrame | None = None,
        *,
        ids: Sequence[str] | None = None,
        roles: Mapping[str, Role] | None = None,
        types: Mapping[str, ColumnType] | None = None,
    ) -> "Study":
        """Build a study from shapes that are known to correspond, in mm.

        Parameters
        ----------
        vertices
            An array of (subjects, vertices, 3), or a mapping to such arrays from a structure's
            name or from (structure, phase).
        faces
            An array of (triangles, 3), or a mapping to such arrays from a structure's name.
            Landmarks have none.
        table
            Its ids are its `subject` column, or else its index.
        ids
            Whose shapes these are. By default they are the table's subjects, in its order.
        roles, types
            Overrule the role inferred for a structure, and the type inferred for a column.
        """
        stacks = vertices if isinstance(vertices, Mapping) else {"shape": vertices}
        if table is None:
            count = len(next(iter(stacks.values())))
            table = pd.DataFrame(index=list(range(1, count + 1) if ids is None else ids))
        if "subject" in table.columns:
            table = table.set_index("subject")
        cells = table.astype(object).map(cell_text).rename(index=cell_text, columns=str)
        if cells.index.has_duplicates:
            twice = listing(cells.index[cells.index.duplicated()].unique())
            raise InputError(f"The table has several rows for {twice}. Keep one row a subject.")
        subjects = tuple(cells.index if ids is None else map(cell_text, ids))
        if unknown := sorted(set(subjects) - set(cells.index), key=natural_order):
            raise InputError(f"The table has no row for {listing(unknown)}. Check the ids.")
        shapes = []
        for key, stack in stacks.items():
            structure, phase = (key, "") if isinstance(key, str) else key
            role = (roles or {}).get(structure) or role_from_name(structure)
            if role not in ROLES:
                raise InputError(f"Give {structure} one of the roles {listing(ROLES)}.")
            triangles = faces[structure] if isinstance(faces, Mapping) else faces
            arrays = (
                np.array(stack, np.float32),
                np.array(NO_FACES if triangles is None else triangles, np.int32),
            )
            body = body_of(structure, role)
            shapes.append(ShapeSet(structure, phase, subjects, *arrays, role, body))
        declared: dict[str, ColumnType] = {
            str(name): "category" for name in table if column_type(table[name]) == "category"
        }
        typed, notes = typed_table(cells, {**declared, **(types or {})})
        typed, size_notes = with_body_size(typed)
        return cls(typed, tuple(shapes), notes=(*notes, *size_notes))

    @cached_property
    def subjects(self) -> tuple[str, ...]:
        return tuple(self.table.index)

    @property
    def structures(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(shapes.structure for shapes in self.shapes))

    @property
    def phases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(shapes.phase for shapes in self.shapes if shapes.phase))

    @property
    def is_ras(self) -> bool:
        """Label maps and Slicer's landmarks are read into RAS. Meshes are taken to be in LPS."""
        # A study in format 1 kept no masks, only the names of their labels.
        from_masks = self.masks is not None or (self.labels and self.originals is not None)
        return bool(from_masks) or not any(shapes.faces.size for shapes in self.shapes)

    @property
    def regions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(own.region for own in self.features))

    @property
    def measured_only(self) -> tuple[str, ...]:
        """The structures, such as lesions, that have a size but no shape in common."""
        return tuple(dict.fromkeys(i.structure for i in self.inspections if i.measured_only))

    @property
    def missing(self) -> dict[str, list[str]]:
        """For each structure, the subjects in whose files it wasn't found at all."""
        found: dict[str, set[str]] = defaultdict(set)
        for shapes in self.shapes:
            found[shapes.structure].update(shapes.ids)
        for inspection in self.inspections:
            if not inspection.measured_only:
                found[inspection.structure].add(inspection.subject)
        lacking = {name: [i for i in self.subjects if i not in ids] for name, ids in found.items()}
        return {name: subjects for name, subjects in lacking.items() if subjects}

    def excluding(self, subject: str, reason: str) -> "Study":
        """The study with one subject kept out of every analysis."""
        if not reason.strip():
            raise InputError(f"Give a reason for excluding {subject}; a reader will ask for it.")
        subject = find_name(subject, self.subjects, "subject")
        others = self.including(subject).withheld
        return replace(self, withheld=(*others, Exclusion(subject, reason.strip())))

    def including(self, subject: str) -> "Study":
        """The study with that exclusion undone."""
        subject = find_name(subject, self.subjects, "subject")
        return replace(self, withheld=tuple(out for out in self.withheld if out.subject != subject))

    def with_handedness(self, handedness: Handedness | None) -> "Study":
        """The study with its hearts stated to be "true" or "mirrored"; None lets the RVs tell."""
        stated = handedness and find_name(handedness, get_args(Handedness), "handedness")
        shapes = (replace(s, handedness=stated) if s.body == "heart" else s for s in self.shapes)
        return replace(self, shapes=tuple(shapes))

    def judging(
        self, subject: str, structure: str, judgement: Judgement | None, phase: str = ""
    ) -> "Study":
        """The study with a reviewer's verdict on one shape, or with that verdict withdrawn."""
        structures = dict.fromkeys([*self.structures, *(i.structure for i in self.inspections)])
        # A subject whose every shape was left out at import can still be reviewed.
        subjects = dict.fromkeys([*self.subjects, *(i.subject for i in self.inspections)])
        place = (
            find_name(subject, subjects, "subject"),
            find_name(structure, structures, "structure"),
            find_name(phase, self.phases, "phase")
            if phase or len(self.phases) > 1
            else "".join(self.phases),
        )
        kept = [own for own in self.verdicts if (own.subject, own.structure, own.phase) != place]
        if judgement is not None:
            kept.append(Verdict(*place, find_name(judgement, get_args(Judgement), "verdict")))
        return replace(self, verdicts=tuple(kept))

    @cached_property
    def version(self) -> str:
        """A hash of everything that a result can depend on."""
        shapes = [(s.structure, s.phase, s.role, s.body, s.digest) for s in self.shapes]
        features = [(own.region, own.reading, own.simulated, own.digest) for own in self.features]
        # The same on every system, since a spec that names it may be rerun elsewhere.
        kinds = [
            own.cat.categories.tolist() if column_type(own) == "category" else column_type(own)
            for _, own in self.table.items()
        ]
        table = str(kinds) + self.table.to_csv(lineterminator="\n")
        stated = "".join(s.handedness or "" for s in self.shapes)
        content = f"{shapes}{features}{self.withheld}{table}{stated}"
        return hashlib.sha256(content.encode()).hexdigest()

    def label_of(self, structure: str) -> str:
        """A structure's name for people: its role in the heart, where that identifies it."""
        roles = {shapes.structure: shapes.role for shapes in self.shapes}
        role = roles.get(structure, "other")
        if role not in VENTRICULAR or list(roles.values()).count(role) > 1:
            return structure[0].upper() + structure[1:].replace("_", " ")
        return ROLE_LABELS[role]

    def select(self, structures: Sequence[str], phases: Sequence[str]) -> tuple[ShapeSet, ...]:
        """The shape sets to analyse: by default ED and ES, of what 90 % of subjects have."""
        if not self.shapes:
            raise InputError("This study holds features but no shapes. Use the radiomics analysis.")
        phases = [find_name(phase, self.phases, "phase") for phase in phases]
        wanted = {find_name(name, self.structures, "structure") for name in structures}
        at_phases = {"", *(phases or self._usual_phases())}
        candidates = [shapes for shapes in self.shapes if shapes.phase in at_phases]
        if not wanted:
            enough = min(COMMON_SHARE * len(self.subjects), max(len(s.ids) for s in candidates))
            wanted = {shapes.structure for shapes in candidates if len(shapes.ids) >= enough}
        if absent := wanted - {shapes.structure for shapes in candidates}:
            raise InputError(
                f"The study has no {listing(sorted(absent))} at "
                f"{listing(sorted(at_phases - {''}))}. Choose other structures or phases."
            )
        return tuple(shapes for shapes in candidates if shapes.structure in wanted)

    def _usual_phases(self) -> list[str]:
        most = {s.phase for s in self.shapes if len(s.ids) >= len(self.subjects) / 2}
        phases = [phase for phase in self.phases if phase in most] or list(self.phases)
        return [phase for phase in phases if phase in (END_DIASTOLE, END_SYSTOLE)] or phases[:1]

    def _repr_html_(self) -> str:
        return (
            f"<p>{html.escape(repr(self)[1:-1])}</p>{self.table.to_html(max_rows=6, max_cols=12)}"
        )

    def __repr__(self) -> str:
        at_phases = f" at {listing(self.phases)}" if self.phases else ""
        subjects = counted(len(self.subjects), "subject")
        held = [listing(self.structures) + at_phases, "radiomic features" if self.features else ""]
        return f"<Study of {subjects}: {'; '.join(filter(None, held))}>"
