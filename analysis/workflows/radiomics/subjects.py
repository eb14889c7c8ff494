"""Whom the grid analyses, and why the others are left out."""

from collections.abc import Sequence
from dataclasses import replace

from analysis.data.confounders import encode, gives_away
from analysis.data.names import find_name
from analysis.data.sample import Sample, draw_sample
from analysis.data.study import Exclusion, Study
from analysis.data.subgroups import Subgroup
from analysis.errors import InputError, listing
from analysis.workflows.radiomics.readings import subjects_with, with_columns
from analysis.workflows.radiomics.spec import RadiomicsSpec

_ABSENT = "no features"


def sample_for(
    study: Study, spec: RadiomicsSpec, regions: Sequence[str]
) -> tuple[Sample, list[str]]:
    """The sample, and those of its confounders that separate the groups.

    Shape models refuse such a confounder. Here it enters no model of the features, so it may stay.
    """
    rule = [Subgroup.parse(spec.subgroup, study.table.columns).column] if spec.subgroup else []
    study = with_columns(study, [spec.outcome, *spec.confounders, *rule])
    names = list(
        dict.fromkeys(find_name(name, study.table.columns, "column") for name in spec.confounders)
    )
    sample = draw_sample(
        study,
        subjects_with(study, regions),
        spec.outcome,
        spec.case,
        spec.control,
        (),
        spec.subgroup,
        also_needs=names,
        absence=_ABSENT,
    )
    if sample.outcome in names:
        raise InputError(f"{sample.outcome} is the outcome. Remove it from the confounders.")
    is_case, table = sample.groups("The radiomics grid"), study.table.loc[list(sample.ids)]
    # Given as numbers, the groups are not checked for overlap.
    design, terms, notes = encode([table[name] for name in names], is_case.astype(float))
    left_out = _naming_regions(study, regions, sample.left_out)
    sample = replace(sample, design=design, terms=terms, notes=notes, left_out=left_out)
    return sample, [name for name in sample.confounders if gives_away(table[name], is_case)]


def causes_of_absence(study: Study, sample: Sample) -> list[str]:
    """What the import said of those who lack features. It names subjects and their files."""
    absent = {out.subject for out in sample.left_out if out.reason.startswith(_ABSENT)}
    return [f"{out.subject}: {out.reason}" for out in study.excluded if out.subject in absent]


def _naming_regions(
    study: Study, regions: Sequence[str], left_out: Sequence[Exclusion]
) -> tuple[Exclusion, ...]:
    having = {region: set(subjects_with(study, [region])) for region in regions if region}

    def named(out: Exclusion) -> Exclusion:
        lacking = listing(region for region, ids in having.items() if out.subject not in ids)
        return Exclusion(out.subject, f"{_ABSENT} of {lacking}") if lacking else out

    return tuple(named(out) if out.reason == _ABSENT else out for out in left_out)
