"""The lab's speed, and its error rates on null cohorts: python -m benchmarks.lab"""

import cohortshape as cs
from analysis.workflows.certainty import vertex_map
from analysis.workflows.modes import ModeAnalysis
from benchmarks.explore import SEED, peer_inputs, scikit_learn_pipeline
from benchmarks.timing import peer_seconds, report, seconds
from tests.null_cohorts import error_rates

SPEC = cs.StressSpec("group", confounders=("age", "bsa", "sex"), bias_on="bmi")
# The tests use the first few hundred.
NULL_SEEDS = range(10_000, 12_000)

if __name__ == "__main__":
    study = cs.simulate_athletes(SEED).study()
    shapes, confounders, is_case = peer_inputs(study)
    kept = is_case | ((~is_case).cumsum() <= 19)
    # The pipeline fits eleven times, and the stress test 100 x 3 x 4 times.
    peer = (
        peer_seconds(lambda: scikit_learn_pipeline(shapes[kept], confounders[kept], is_case[kept]))
        / 11
    )
    analysis = ModeAnalysis(study, SPEC)
    ours = seconds(lambda: cs.stress(study, SPEC), 3)
    report("The stress test, with its bands and the dummy experiment", ours, "s", at_most=3)
    report("scikit-learn: one fit of a downsampled cohort", peer, "s")
    report("  speed-up over 1,200 of those", 1200 * peer / ours, "x", at_least=40)
    report(
        "The vertex map, 999 sign flips", seconds(lambda: vertex_map(analysis)), "s", at_most=0.3
    )
    for question in (cs.certainty, cs.side_by_side, cs.model_choice):
        report(question.__name__, seconds(lambda ask=question: ask(study, SPEC), 3), "s")
    global_test, any_vertex, coverage = 100 * error_rates(NULL_SEEDS)
    report(
        f"{len(NULL_SEEDS):,} null cohorts: the global test rejects", global_test, "%", at_most=7
    )
    report("  the map rejects anywhere", any_vertex, "%", at_most=7)
    report("  95 % intervals cover", coverage, "%", at_least=92)
