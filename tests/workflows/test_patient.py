from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cohortshape as cs
from analysis.methods.geometry.segments import SEGMENTS
from tests.cohorts import write_mesh

SPEC = cs.PatientSpec("group", confounders=("age", "bsa", "sex"))
TYPED = {"age": 27, "sex": "F", "bsa": 1.66}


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


def write_heart(folder, simulated, name, change=lambda vertices: vertices):
    folder.mkdir(exist_ok=True)
    for (structure, _), vertices in simulated.vertices.items():
        path = folder / f"{name}_{structure}.ply"
        write_mesh(path, change(vertices[1]), simulated.faces[structure])
    return folder


@pytest.mark.parametrize(
    ("factors", "message"), [((-1, 1, 1), "mirror image"), (10 / 25.4, "Check its unit")]
)
def test_a_mirrored_or_wrongly_scaled_newcomer_is_refused(
    simulated, athletes, tmp_path, factors, message
):
    folder = write_heart(tmp_path / "new", simulated, "p1", lambda vertices: vertices * factors)
    with pytest.raises(cs.InputError, match=message):
        cs.read_patient(athletes, folder)


def test_a_study_without_phases_takes_ed_and_keeps_visits_apart(simulated, athletes, tmp_path):
    for name, size in (
        ("visit1_ED", 1),
        ("visit1_ES", 0.75),
        ("visit2_ED", 1.1),
        ("visit2_ES", 0.8),
    ):
        write_heart(tmp_path / "new", simulated, f"p1_{name}", lambda own, by=size: own * by)
    visits = cs.patient(athletes, SPEC, cs.read_patient(athletes, tmp_path / "new"), TYPED).visits
    edv = cs.measure(athletes).loc["sim002", "lv_edv_ml"]
    found = {visit.name: visit.measurements["lv_edv_ml"].value for visit in visits}
    assert found == pytest.approx({"p1_visit1": edv, "p1_visit2": edv * 1.1**3}, rel=1e-3)


def test_a_shape_unlike_any_in_the_cohort_gets_no_percentile(simulated, athletes):
    apart = {key: own[:1] + 60 * (key[0] == "rv") for key, own in simulated.vertices.items()}
    found = cs.patient(
        athletes, SPEC, cs.Study.from_arrays(apart, simulated.faces, simulated.table[:1])
    )
    assert set(found.visit.percentiles.values()) == {None}


def test_typed_values_are_converted_or_refused(simulated, athletes):
    newcomer = some_of(simulated, [1])

    def score(**values):
        return cs.patient(athletes, SPEC, newcomer, values).visit.score

    assert score(height="161 cm", weight="198.4 lb") == pytest.approx(score(bsa="1,94"), abs=0.03)
    with pytest.raises(cs.InputError, match="plain number"):
        score(age="30 months")
    with pytest.raises(cs.InputError, match="Check its unit"):
        score(bsa=166)
