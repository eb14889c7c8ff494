from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cohortshape as cs
from analysis.methods.geometry.segments import SEGMENTS

SPEC = cs.PatientSpec("group", confounders=("age", "bsa", "sex"))


def some_of(cohort, rows, table=None):
    vertices = {key: own[rows] for key, own in cohort.vertices.items()}
    return cs.Study.from_arrays(
        vertices, cohort.faces, cohort.table.iloc[rows] if table is None else table
    )


def a_control(cohort):
    table = cohort.table
    return int((table["bsa"] - table["bsa"].median()).abs()[table["group"] == "control"].idxmin())


def test_ranges_and_percentiles_are_calibrated_on_new_controls():
    cohort = cs.simulate_infarcts(seed=3)
    controls = np.flatnonzero(cohort.table["group"] == "asymptomatic")[-600:]
    study = some_of(cohort, np.arange(800))
    visits = cs.patient(study, SPEC, some_of(cohort, controls)).visits
    for part in ("measurements", "thickness", "outwards"):
        held = [
            own.low <= own.value <= own.high for v in visits for own in getattr(v, part).values()
        ]
        assert 0.93 <= np.mean(held) <= 0.97
    percentiles = pd.Series({v.name: v.percentiles["asymptomatic"] for v in visits}, dtype=float)
    assert percentiles.mean() == pytest.approx(50, abs=4)
    assert abs(percentiles.corr(cohort.table.set_index("subject")["bsa"])) < 0.12


def test_a_subject_is_scored_as_a_newcomer_to_the_others_would_be(simulated, athletes):
    everyone = np.arange(len(simulated.table))
    inside = cs.patient(athletes, replace(SPEC, subject="sim001")).visit
    outside = cs.patient(
        some_of(simulated, everyone[1:]), SPEC, some_of(simulated, everyone[:1])
    ).visit
    assert inside.score == pytest.approx(outside.score, abs=0.005)
    assert inside.measurements["lv_mass_g"].high == pytest.approx(
        outside.measurements["lv_mass_g"].high
    )


@pytest.mark.parametrize(
    ("segment", "degrees_from_septum"), [("mid inferolateral", 150), ("mid anterior", -90)]
)
def test_a_planted_bulge_lands_in_its_segment(simulated, athletes, segment, degrees_from_septum):
    row = a_control(simulated)
    parts = {key: own[[row]].copy() for key, own in simulated.vertices.items()}
    (endo,), (epi,), (rv,) = (
        next(v for k, v in parts.items() if k[0] == n) for n in ("lv_endo", "lv_epi", "rv")
    )
    up = np.linalg.eigh(np.cov(endo.T))[1][:, -1]
    # The simulated mesh starts at its apex.
    up *= np.sign((endo.mean(axis=0) - endo[0]) @ up)
    septum = rv.mean(axis=0) - endo.mean(axis=0)
    septum -= up * (septum @ up)
    septum /= np.linalg.norm(septum)
    # Seen from the apex with the septum on the left, the inferior wall is below.
    inferior = np.cross(septum, up)
    angle = np.radians(degrees_from_septum)
    outwards = np.cos(angle) * septum + np.sin(angle) * inferior
    centre = (endo.max(axis=0) + endo.min(axis=0)) / 2 + 30 * outwards
    epi += 8 * outwards * np.exp(-np.square(epi - centre).sum(axis=1) / 500)[:, None]
    newcomer = cs.Study.from_arrays(parts, simulated.faces, simulated.table.iloc[[row]])
    plain, bulged = (
        cs.patient(athletes, SPEC, own).visit for own in (some_of(simulated, [row]), newcomer)
    )
    assert max(SEGMENTS, key=lambda s: bulged.thickness[s].z - plain.thickness[s].z) == segment
    assert bulged.thickness[segment].z > 2


def test_no_percentile_is_extrapolated(simulated, athletes):
    found = cs.patient(athletes, SPEC, some_of(simulated, [0]), {"age": 95})
    assert set(found.visit.percentiles.values()) == {None}
    assert "age" in found.notes[0]


def test_what_a_newcomer_lacks_is_named(simulated, athletes):
    first = {key: own[:1] for key, own in simulated.vertices.items()}
    without_rv = {key: own for key, own in first.items() if key[0] != "rv"}
    with pytest.raises(cs.InputError, match="lacks rv"):
        cs.patient(
            athletes, SPEC, cs.Study.from_arrays(without_rv, simulated.faces, simulated.table[:1])
        )
    with pytest.raises(cs.InputError, match="age"):
        cs.patient(athletes, SPEC, some_of(simulated, [0], simulated.table[:1].drop(columns="age")))


def test_a_persons_visits_are_all_held_out_and_come_in_order(simulated):
    table = simulated.table.assign(
        person=[f"p{n // 3}" for n in range(166)], visit=-np.arange(166) % 3
    )
    found = cs.patient(some_of(simulated, np.arange(166), table), replace(SPEC, subject="sim002"))
    assert [visit.name for visit in found.visits] == ["sim001", "sim003", "sim002"]
    assert sum(map(len, found.scores)) == 163
