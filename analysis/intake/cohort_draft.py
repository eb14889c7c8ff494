"""An import, step by step. The dashboard shows each step for correction; the command takes all."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.data.body_size import with_body_size
from analysis.data.columns import COLUMN_TYPES, column_type, typed_table
from analysis.data.features import FeatureSet
from analysis.data.names import find_name
from analysis.data.progress import Progress, unreported
from analysis.data.study import Exclusion, Study
from analysis.errors import InputError, counted, listing
from analysis.intake.contents import Contents
from analysis.intake.features.cells import (
    FeatureTable,
)
from analysis.intake.features.gathering import FeatureRoster, FeatureTables
from analysis.intake.images.image_draft import ImageDraft
from analysis.intake.landmark_tables import without_coordinates
from analysis.intake.merging import Merged, merge
from analysis.intake.repeats import without_repeats
from analysis.intake.roster import Roster
from analysis.intake.shape_draft import ShapeDraft
from analysis.intake.spec import ImportSpec
from analysis.intake.tables import Sheet


class Draft:
    """Shapes, images and feature tables, as far as there are any, joined to one table.

    Each step is computed when first asked for, and can raise an InputError.
    """

    def __init__(
        self,
        contents: Contents,
        sheets: Sequence[Sheet],
        features: Sequence[FeatureTable],
        labels: dict[int, str],
        spec: ImportSpec,
    ) -> None:
        """`labels` are the label names that came with the files."""
        self.contents, self.labels, self.spec = contents, labels, spec
        self.given_sheets = [kept for sheet in sheets if (kept := without_coordinates(sheet))]
        self.has_images = contents.has_images and spec.extract is not False
        is_wanted = (
            not (self.has_images and contents.is_flat) if spec.shapes is None else spec.shapes
        )
        self.has_shapes = is_wanted and bool(contents.shapes.entries or contents.shapes.problems)
        self.has_table = any(spec.table or not own.may_be_prose for own in self.given_sheets)
        alone = not (self.has_shapes or self.has_images or self.has_table)
        if not self.has_table:
            spec = replace(spec, feature_id_column=spec.feature_id_column or spec.id_column)
        self.tables = FeatureTables(features, spec, alone) if features else None

    def _sheets_and_spec(self, lead: Roster | None) -> tuple[Sequence[Sheet], ImportSpec]:
        """The first kind of file chooses the subject table, and the others follow it."""
        if self.tables and not self.has_table:
            sheet = self.tables.subjects[0]
            return [sheet], replace(
                self.spec, table=sheet.file, sheet=None, id_column=sheet.cells.columns[0]
            )
        if lead is None:
            return self.given_sheets, self.spec
        return [lead.pairing.sheet] if lead.pairing.sheet else [], self.spec

    @cached_property
    def shapes(self) -> ShapeDraft | None:
        if not self.has_shapes:
            return None
        reading, (sheets, spec) = self.contents.shapes, self._sheets_and_spec(None)
        if self.has_images:
            used = self.contents.images.images
            kept = [key for key, entry in reading.entries.items() if entry.file not in used]
            reading = replace(
                reading,
                entries={key: reading.entries[key] for key in without_repeats(kept)},
                problems={key: why for key, why in reading.problems.items() if key not in used},
                images=[name for name in reading.images if name not in used],
            )
        return ShapeDraft(reading, sheets, self.labels, spec)

    @cached_property
    def images(self) -> ImageDraft | None:
        if not self.has_images:
            return None
        sheets, spec = self._sheets_and_spec(self.shapes)
        return ImageDraft(self.contents.images, sheets, self.labels, spec, self.has_shapes)

    @cached_property
    def features(self) -> FeatureRoster | None:
        lead = self.shapes or self.images
        return FeatureRoster(self.tables, *self._sheets_and_spec(lead)) if self.tables else None

    @cached_property
    def lead(self) -> Roster:
        if lead := self.shapes or self.images or self.features:
            return lead
        raise InputError("Nothing is left to import. Choose shapes, images or a feature table.")

    @cached_property
    def merged(self) -> Merged:
        rosters = dict.fromkeys(filter(None, (self.lead, self.images, self.features)))
        return merge(list(rosters))

    @cached_property
    def table(self) -> tuple[pd.DataFrame, list[str]]:
        types = {
            name: find_name(kind, COLUMN_TYPES, "column type")
            for name, kind in self.spec.types.items()
        }
        typed, notes = typed_table(self.merged.cells, types)
        typed, size_notes = with_body_size(typed)
        return typed, [*notes, *size_notes]

    @cached_property
    def table_features(self) -> tuple[FeatureSet, ...]:
        if not self.features:
            return ()
        taken = self.images.structures if self.images else {}
        sets = self.merged.renamed(self.features, self.features.tables.gathered.sets)
        return tuple(
            replace(s, region=f"{s.region}_table") if s.region in taken else s for s in sets
        )

    @cached_property
    def excluded(self) -> list[Exclusion]:
        """Who and what is left out, as far as is known before the slow steps."""
        merged, excluded = self.merged, list(self.shapes.excluded) if self.shapes else []
        if self.images:
            excluded += merged.exclusions(self.images, self.images.excluded)
        if self.features:
            excluded += merged.exclusions(self.features, self.features.tables.gathered.excluded)
        lacks = f"It has a row in the table, but no {self.lead.noun}."
        return [*excluded, *merged.refused, *(Exclusion(row, lacks) for row in merged.row_only)]

    @cached_property
    def notes(self) -> list[str]:
        sheet, notes = self.lead.pairing.sheet, []
        if sheet is None:
            held = "shapes" if self.shapes else "subjects"
            notes.append(f"There is no subject table, so {held} can be measured but not compared.")
        elif rowless := self.merged.rowless:
            notes.append(
                f"The table has no row for {counted(len(rowless), 'subject')}, who can be "
                f"measured but not compared: {listing(rowless, 20)}."
            )
        if sheet and len(self.lead.sheets) > 1:
            notes.append(f"Of several tables, {sheet.title} was used.")
        for part in (self.shapes, self.images, self.tables and self.tables.gathered):
            notes += part.notes if part else ()
        return [*notes, *self.merged.notes, *self.table[1]]

    @property
    def with_features(self) -> set[str]:
        """The subjects who will have features, from an image or from a table."""
        subjects = {subject for own in self.table_features for subject in own.ids}
        if self.images:
            subjects |= {self.merged.ids[self.images][own.subject] for own in self.images.sittings}
        return subjects

    @property
    def is_slow(self) -> bool:
        return bool(self.images or (self.shapes and self.shapes.assembly.pending))

    def finish(self, progress: Progress = unreported, checkpoints: Path | None = None) -> Study:
        """Measure, mesh and register. With `checkpoints`, a second try resumes the first."""
        excluded, notes, features = list(self.excluded), list(self.notes), self.table_features
        slices = None
        if self.images:
            found = self.images.extract(progress)
            features = (*self.merged.renamed(self.images, found.sets), *features)
            slices = found.slices and self.merged.renamed_slices(self.images, found.slices)
            excluded = [*self.merged.exclusions(self.images, found.excluded), *excluded]
            notes += found.notes
        if self.shapes:
            study = self.shapes.finish(progress, checkpoints)
        elif features:
            study = Study(
                self.table[0], (), labels=self.labels | self.spec.labels, features=features
            )
        else:
            raise InputError(f"No features can be used. {excluded[0].reason}")
        return replace(
            study,
            table=self.table[0],
            # Shapes that were lost matter more than rows that never had one.
            excluded=tuple(dict.fromkeys([*study.excluded, *excluded])),
            notes=(*notes, *study.notes),
            features=features,
            slices=slices,
        )

    def summary(self, study: Study) -> dict[str, Any]:
        """What was imported, as plain data, as the command's --json gives it."""
        return {
            "subjects": list(study.subjects),
            "structures": [*study.structures, *study.measured_only],
            "phases": list(study.phases),
            "roles": {shapes.structure: shapes.role for shapes in study.shapes},
            "unit": self.shapes.assembly.unit if self.shapes else None,
            "regions": list(filter(None, study.regions)),
            "readings": [
                {
                    "region": own.region,
                    "reading": own.reading,
                    "subjects": len(own.ids),
                    "features": len(own.names),
                    "simulated": own.simulated,
                }
                for own in study.features
            ],
            "features": list(dict.fromkeys(name for own in study.features for name in own.names)),
            "columns": {name: column_type(study.table[name]) for name in study.table.columns},
            "join": {
                "id_column": self.lead.pairing.id_column or None,
                "matched": self.merged.matched,
                "shape_only": list(self.merged.rowless),
                "row_only": list(self.merged.row_only),
            },
            "missing": study.missing,
            "excluded": [dict(vars(exclusion)) for exclusion in study.excluded],
            "notes": list(study.notes),
        }
