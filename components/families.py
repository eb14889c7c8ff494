"""The choice of feature families, which the Radiomics and Compare pages share."""

from collections.abc import Sequence

import dash_mantine_components as dmc

from analysis.data.families import GEOMETRY, TEXTURE, named_families
from analysis.data.study import Study
from analysis.workflows.radiomics.readings import families_of
from components.controls import options, several


def families_control(
    study: Study, wanted: Sequence[str], empty: str, about: str | None = None
) -> dmc.MultiSelect:
    chosen, held = named_families(wanted), families_of(study)
    names = [*held, *chosen]
    if GEOMETRY in held and len(held) > 1:
        names.insert(0, TEXTURE)
    labels = {name: f"{name} (all but geometry)" if name == TEXTURE else name for name in names}
    return several("families", "Feature families", options(labels), chosen, about, empty)
