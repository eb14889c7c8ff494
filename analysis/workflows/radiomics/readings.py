"""A study's features as one array, and the columns that an analysis may borrow from elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats, Ints
from analysis.data.families import family_sizes, is_among, named_families
from analysis.data.features import FeatureSet
from analysis.data.names import find_name, words
from analysis.data.study import COMMON_SHARE, Study
from analysis.errors import InputError, listing
from analysis.methods.radiomics.icc import FEWEST_SUBJECTS
from analysis.workflows.measure import measure

SIMULATED = (
    "The repeated readings are simulated, by perturbing the masks. They show how features depend "
    "on the outline, not how well readers or scans agree."
)


@dataclass(frozen=True)
class Readings:
    """Some regions' features, side by side.

    Attributes
    ----------
    values : (n_subjects, n_readings, n_features)
        The main reading first; NaN where there is no value.
    counts
        How many readings each region has.
    """

    values: Floats
    regions: tuple[str, ...]
    names: tuple[str, ...]
    counts: dict[str, int]
    simulated: bool

    def columns(self, regions: Iterable[str]) -> Ints:
        return np.flatnonzero(np.isin(self.regions, list(regions)))

    @property
    def labels(self) -> tuple[str, ...]:
        if len(self.counts) == 1:
            return self.names
        return tuple(map(_label, self.regions, self.names))


def named_regions(study: Study, wanted: Sequence[str]) -> list[str]:
    """The wanted regions in the study's order, or all of them."""
    if not study.features:
        raise InputError(
            "This study has no radiomic features. Import it with a table of features, or with "
            "images and their masks."
        )
    found = {find_name(name, study.regions, "region") for name in wanted}
    return [region for region in study.regions if region in found or not found]


def modelled_regions(study: Study, wanted: Sequence[str]) -> list[str]:
    """The wanted regions, or those that nearly everyone has."""
    sizes = {own: len(subjects_with(study, [own])) for own in named_regions(study, wanted)}
    enough = 0 if wanted else COMMON_SHARE * max(sizes.values())
    return [region for region, size in sizes.items() if size >= enough]


def subjects_with(study: Study, regions: Sequence[str]) -> list[str]:
    """Those whose main reading of every region holds any value."""
    each = [set(_read(_sets(study, region)[0])) for region in regions]
    return [subject for subject in study.subjects if all(subject in ids for ids in each)]


def families_of(study: Study) -> list[str]:
    return list(family_sizes(name for own in study.features for name in own.names))


def gather(
    study: Study,
    regions: Sequence[str],
    ids: Sequence[str],
    without: Iterable[str] = (),
    families: Sequence[str] = (),
) -> Readings:
    """The subjects' readings, of these families or of all, less those named like any of `without`.

    A repeat that too few of these subjects share with the main reading is passed over.
    """
    unwanted = {tuple(words(name)) for name in without}
    families = named_families(families)
    places: list[tuple[str, str]] = []
    stacks, counts, simulated = [], {}, False
    for region in regions:
        main, *repeats = _sets(study, region)
        read = set(ids).intersection(_read(main))
        repeats = [own for own in repeats if len(read.intersection(_read(own))) >= FEWEST_SUBJECTS]
        names = [
            name
            for name in main.names
            if unwanted.isdisjoint(tuple(words(own)) for own in (name, _label(region, name)))
            and (not families or is_among(name, families))
        ]
        frames = [_frame(own).reindex(index=list(ids), columns=names) for own in (main, *repeats)]
        stacks.append(np.stack([own.to_numpy(float) for own in frames], axis=1))
        places += [(region, name) for name in names]
        counts[region] = len(frames)
        simulated |= any(own.simulated for own in repeats)
    if families and not places:
        raise InputError(
            f"None of these features is of {listing(families)}. "
            f"The study's families are {listing(families_of(study), 20)}."
        )
    most = max(counts.values())
    padded = [
        np.pad(own, [(0, 0), (0, most - own.shape[1]), (0, 0)], constant_values=np.nan)
        for own in stacks
    ]
    values = np.concatenate(padded, axis=2)
    values[np.isinf(values)] = np.nan
    return Readings(
        values, tuple(own[0] for own in places), tuple(own[1] for own in places), counts, simulated
    )


def with_columns(study: Study, names: Iterable[str]) -> Study:
    """The study with those columns that its table lacks, from its measurements or its features."""
    table = study.table
    for name in names:
        if _alike(name, table.columns):
            continue
        measured = measure(study) if study.shapes else table[[]]
        found = [measured[own] for own in _alike(name, measured.columns)] or _features(study, name)
        if not found:
            find_name(name, dict.fromkeys([*table.columns, *measured.columns]), "column")
        if not all(own.equals(found[0]) for own in found):
            choices = listing(f"'{_label(region, name)}'" for region in study.regions)
            raise InputError(f"{name} differs between the regions. Name one of {choices}.")
        table = table.join(found[0])
    return replace(study, table=table)


def _features(study: Study, name: str) -> list[pd.Series]:
    found = []
    for region in study.regions:
        main = _frame(_sets(study, region)[0]).reindex(study.table.index)
        labelled = main.rename(columns={own: _label(region, own) for own in main})
        frame = main if _alike(name, main.columns) else labelled
        found += [frame[own] for own in _alike(name, frame.columns)]
    # A column that every region repeats may have gaps where a subject lacks the region.
    merged = found and pd.concat(found, axis=1).bfill(axis=1).iloc[:, 0]
    return [own.fillna(merged) for own in found]


def _alike(name: str, names: Iterable[str]) -> list[str]:
    wanted, names = words(name), list(names)
    return [name] if name in names else [own for own in names if words(own) == wanted]


def _label(region: str, name: str) -> str:
    return f"{region}: {name}" if region else name


def _sets(study: Study, region: str) -> list[FeatureSet]:
    return sorted((own for own in study.features if own.region == region), key=lambda s: s.reading)


def _read(own: FeatureSet) -> list[str]:
    return [own.ids[row] for row in np.flatnonzero(np.isfinite(own.values).any(axis=1))]


def _frame(own: FeatureSet) -> pd.DataFrame:
    return pd.DataFrame(own.values, list(own.ids), list(own.names))
