import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.data.families import family_of
from analysis.data.features import Slice, Slices
from analysis.data.study import Exclusion
from analysis.errors import InputError
from analysis.figures.radiomics.grid import present_radiomics
from analysis.figures.radiomics.repeatability import present_repeatability
from analysis.methods.radiomics.training import TrainingSet
from analysis.report.radiomics_methods import grid_methods
from analysis.workflows.radiomics import grid
from analysis.workflows.radiomics.grid import prepare_radiomics, radiomics, radiomics_so_far
from analysis.workflows.radiomics.repeatability import repeatability
from analysis.workflows.radiomics.spec import RadiomicsSpec, RepeatabilitySpec
from analysis.workflows.radiomics.units import Unit, calls_for, run_unit
from analysis.workspace.cache import DiskCache
from tests.feature_cohorts import feature_study, table_study
from tests.workflows.radiomics.common import (
    LEAST,
    SMALL,
    WHOLE,
    drawable,
    with_features,
)


@pytest.fixture(scope="module")
def found(study):
    return radiomics(study, WHOLE)


def test_the_grid_finds_the_planted_region_and_features(found):
    assert len(found.table) == 2 * 3 * 2
    assert 0.85 < found.auc <= found.best.auc
    assert found.auc_interval[0] < found.auc < found.auc_interval[1]
    assert found.table.xs("rv", level="regions")["auc"].max() < 0.7
    assert set(found.chosen.index[:3]) == {"lv: f0", "lv: f1", "lv: f2"}
    assert found.permutation.p_value == found.permutation.smallest_p == 1 / 200
    assert found.adds_p_value == 1 / 200
    pair = found.comparisons.set_index(["first", "second"]).loc["lv", "rv"]
    assert pair["difference"] > 0.2
    assert pair["p_value"] < 0.05


def test_results_survive_the_cache_and_json(study, found, tmp_path):
    for result in (found, repeatability(study, RepeatabilitySpec())):
        cache, kind = DiskCache(tmp_path), type(result)
        cache.get(repr(kind), kind, lambda own=result: own)
        stored = cache.get(repr(kind), kind, pytest.fail)
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == stored.to_dict()
        assert type(result.spec).from_dict(json.loads(result.spec.to_json())) == stored.spec
    assert {"approach", "selector", "classifier"} <= set(found.to_dict()["best"])
    assert found.to_dict()["held_out"]["auc"] == found.auc


def test_the_panels_show_the_corrected_auc_and_keep_names_as_text(found):
    named = replace(found, features=tuple(f"<b>{name}" for name in found.features))
    shown = present_radiomics(named)
    assert f"AUC of {found.auc:.2f} (95 % interval" in shown.finding
    assert "the smallest p is 0.005" in shown.panels["permutation"].help
    assert {"auc_3", "roc", "paired_regions", "deviance_singly"} <= set(shown.panels)
    assert "<b>" not in json.dumps(shown.panels["chosen"].figure)
    assert len(drawable(shown)) == 12
    assert [shown.panels["auc"].figure["data"][0][end] for end in ("zmin", "zmax")] == [0.5, 1]
    assert all(f"{name} " in shown.panels["auc"].help for name in ("ICC2", "DAFIT"))
    assert found.deviance["confounders"][0] == "age + bmi + bsa + pressure"


@pytest.mark.parametrize(
    "choice",
    [
        {"approaches": "dafit_icc3", "selectors": "pca", "preset": "full", "tuning_folds": 2},
        {"approaches": "icc2", "selectors": ("full", "lincomb", "corr"), "classifiers": "lasso"},
        {"approaches": "dafit", "selectors": "corr"},
    ],
)
def test_changing_held_out_subjects_changes_no_fitted_model(study, choice, monkeypatch):
    """Fitted models are compared by their settings, their features and their scores of a probe."""
    plan, rng = prepare_radiomics(study, RadiomicsSpec("group", **choice)), np.random.default_rng(0)
    readings, is_case, held_out, *rest = calls_for(plan, [Unit(0, 0, 0)])[0]
    probe, fit, seen = rng.standard_normal((30, readings.shape[2])), TrainingSet.fit, []

    def watched(*arguments):
        model = fit(*arguments)
        seen.append((model.setting, model.chosen.tolist(), model.log_odds(probe).tolist()))
        return model

    def models(rows):
        seen.clear()
        changed = readings.copy()
        changed[rows] = 50 * rng.standard_normal(changed[rows].shape)
        changed[rows, 0, :5] = np.nan
        return run_unit(changed, is_case ^ rows, held_out, *rest)["log_odds"], list(seen)

    monkeypatch.setattr(TrainingSet, "fit", watched)
    (before, fitted), (after, refitted) = models(np.zeros_like(held_out)), models(held_out)
    assert fitted == refitted
    assert not np.allclose(before, after)
    one_in_training = np.arange(len(held_out)) == np.flatnonzero(~held_out)[-1]
    assert all(a != b for a, b in zip(fitted, models(one_in_training)[1], strict=True))


def test_noise_scores_one_half_under_dafit_too():
    spec = replace(SMALL, classifiers=("ridge", "linear"), folds=3, tuning_folds=2)
    results = [radiomics(feature_study(seed, features=20), spec) for seed in range(50)]
    by_approach = pd.concat(own.table for own in results)["auc"].groupby("approach").mean()
    assert by_approach.tolist() == pytest.approx([0.5, 0.5], abs=0.04)
    assert np.mean([own.auc for own in results]) < 0.55
    assert sum(own.permutation.p_value <= 0.05 for own in results) <= 6


def test_geometry_is_named_and_can_be_left_out(study):
    names = ("geometry_a", "original_shape_B", "ANTPOST_LENGTH_MM")
    names += tuple(f"cooccurrence_{number}" for number in range(17))
    named = with_features(study, lambda own: replace(own, names=names))
    spec = replace(LEAST, confounders="age", classifiers="ridge")
    both, texture = (radiomics(named, replace(spec, families=own)) for own in ((), "texture"))
    assert both.auc > 0.8
    assert "40 features (co-occurrence and geometry)" in present_radiomics(both).finding
    assert "include 6 of geometry" in both.notes[0]
    assert (texture.auc < 0.7, texture.notes) == (True, [])
    assert texture.to_dict()["families"] == {"Co-occurrence": 34}
    assert radiomics(named, replace(spec, families="cooccurrence")).auc == texture.auc
    assert family_of("original_glrlm_RunLengthNonUniformity") == "Run length"


def test_a_subject_without_a_region_is_reported_with_the_region_and_the_cause(study):
    def without_first(own):
        return replace(own, ids=own.ids[1:], values=own.values[1:]) if own.region == "rv" else own

    lost = Exclusion("s0", "rv is not on the middle slice of s0.nii.")
    result = radiomics(replace(with_features(study, without_first), excluded=(lost,)), LEAST)
    assert present_radiomics(result).left_out == [
        "Left out 1 subject: s0 (no features of rv).",
        f"s0: {lost.reason}",
    ]


def test_the_methods_name_the_subgroup_the_slice_and_the_test(study):
    slices = Slices.of({("s2", "rv"): Slice(np.ones((2, 2)), np.ones((2, 2), bool), (1, 1))})
    notes = ("Texture is taken from the mid-ventricular slice at ES.",)
    spec = replace(LEAST, confounders="age", subgroup="cases:ef>=50")
    text = " ".join(grid_methods(radiomics(replace(study, slices=slices, notes=notes), spec)))
    assert "to cases whose ef was at least 50, and all controls." in text
    assert "from the mid-ventricular slice at end-systole," in text
    assert "compared with that for 199 outcomes" in text


def test_the_whole_grid_can_be_refitted_for_each_shuffle(study):
    result = radiomics(
        study, replace(LEAST, permute="grid", permutations=19, folds=2, regions="lv")
    )
    assert result.permutation.observed == pytest.approx(result.best.auc)
    assert result.permutation.shuffled.mean() == pytest.approx(0.5, abs=0.07)
    assert result.permutation.p_value == 0.05


def test_a_stopped_run_shows_what_it_has_and_resumes(study, found, tmp_path):
    def stop(task, done, total):
        if done > 7:
            raise KeyboardInterrupt

    assert radiomics_so_far(study, WHOLE, tmp_path) is None
    with pytest.raises(KeyboardInterrupt):
        radiomics(study, WHOLE, stop, tmp_path)
    partial = radiomics_so_far(study, WHOLE, tmp_path)
    assert (partial.partial, partial.done, partial.permutation) == (True, 7, None)
    assert [own.aucs.tolist() for own in partial.cells] == [
        own.aucs[:1].tolist() for own in found.cells[:4]
    ]
    assert present_radiomics(partial).finding.startswith("So far")
    assert drawable(present_radiomics(partial))
    assert radiomics_so_far(study, replace(WHOLE, seed=1), tmp_path) is None

    cut_off = next(tmp_path.rglob("*.npz"))
    cut_off.write_bytes(cut_off.read_bytes()[:200])
    steps = []
    resumed = radiomics(study, WHOLE, lambda _, done, total: steps.append(done), tmp_path)
    assert steps[0] == 6
    assert resumed.to_dict() == found.to_dict()
    assert radiomics_so_far(study, WHOLE, tmp_path).to_dict() == found.to_dict()


def test_workers_row_order_and_other_models_change_nothing(study, found, monkeypatch):
    alone = radiomics(study, replace(WHOLE, approaches="dafit_icc2", classifiers="lasso"))
    pd.testing.assert_frame_equal(alone.table, found.table.loc[alone.table.index])
    monkeypatch.setattr(grid, "WORTH_WORKERS_S", 0)
    turned = with_features(study, lambda s: replace(s, ids=s.ids[::-1], values=s.values[::-1]))
    assert radiomics(turned, WHOLE).to_dict() == found.to_dict()


def test_approaches_that_need_repeats_say_so(study):
    once, twice = (with_features(study, lambda s, n=n: s.reading <= n and s) for n in (1, 2))
    plan = prepare_radiomics(once, RadiomicsSpec("group"))
    assert [block.approach for block in plan.blocks] == ["original"]
    assert "there are no repeated readings" in plan.notes[0]
    assert prepare_radiomics(twice, RadiomicsSpec("group")).notes == [
        "icc3 and dafit_icc3 can't be run: there is no third reading."
    ]
    with pytest.raises(InputError, match="dafit can't be run: there are no repeated readings"):
        prepare_radiomics(once, RadiomicsSpec("group", approaches="dafit"))
    with pytest.raises(InputError, match="two or more readings"):
        repeatability(once, RepeatabilitySpec())
    biased = with_features(study, lambda s: replace(s, values=s.values + 9 * s.reading))
    with pytest.raises(InputError, match="has an excellent ICC"):
        prepare_radiomics(biased, RadiomicsSpec("group", approaches="icc2"))
    assert prepare_radiomics(biased, RadiomicsSpec("group", approaches="icc2", icc="consistency"))


def test_simulated_readings_are_called_simulated(study):
    perturbed = with_features(study, lambda own: replace(own, simulated=own.reading > 1))
    for shown in (
        present_radiomics(radiomics(perturbed, replace(LEAST, approaches="dafit"))),
        present_repeatability(repeatability(perturbed, RepeatabilitySpec())),
    ):
        assert "simulated readings" in shown.finding
        assert "perturbing the masks" in shown.notes[0]


def test_gaps_constants_and_the_smallest_groups_give_a_result():
    def spoilt(own):
        values = own.values.copy()
        values[:, 2], values[:, 3], values[0], values[1, 1] = 4, np.nan, np.nan, np.nan
        return replace(own, values=values)

    small = with_features(feature_study(n=10, features=6, regions=("",)), spoilt)
    result = radiomics(
        small,
        RadiomicsSpec(
            "group", selectors=("corr", "lincomb"), approaches=("original", "dafit_icc3")
        ),
    )
    assert [out.subject for out in result.sample.left_out] == ["s0"]
    assert "only 4 folds" in " ".join(result.notes)
    assert drawable(present_radiomics(result))
    assert drawable(present_repeatability(repeatability(small, RepeatabilitySpec())))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcome": "age"}, "needs two groups"),
        ({"outcome": "nothing"}, "no column called 'nothing'"),
        ({"permute": "grid", "permutations": 5000}, "at most 999 times"),
        ({"families": "colour"}, "no family called 'colour'"),
        ({"families": "wavelet"}, "None of these features is of Wavelet"),
        ({"confounders": "group"}, "group is the outcome"),
        ({"regions": "la"}, "no region called 'la'"),
        ({"classifiers": "tree"}, "no choice for classifiers"),
        ({"subgroup": "ef>=high"}, "Give a number"),
        ({"subgroup": "group>1"}, "doesn't hold numbers"),
        ({"subgroup": "ef>200"}, "has 0 usable subjects"),
    ],
)
def test_refusals_name_their_cause(study, settings, message):
    with pytest.raises(InputError, match=message):
        prepare_radiomics(study, replace(LEAST, **settings))


def test_the_headline_on_a_public_table_is_near_its_known_auc(shared):
    lipomas = table_study(shared / "data" / "radmlbench" / "WORC-Lipo.csv.gz")
    assert 0.83 <= radiomics(lipomas, RadiomicsSpec("Target")).auc < 0.92
