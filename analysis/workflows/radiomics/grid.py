"""Do the features tell two groups apart, and with which approach, selector and classifier?"""

from pathlib import Path

from analysis.data.progress import Progress, unreported
from analysis.data.study import Study
from analysis.intake.parallel import WORTH_WORKERS_S, Runner
from analysis.methods.threads import threads_for
from analysis.workflows.radiomics.plan import Plan
from analysis.workflows.radiomics.result import RadiomicsResult
from analysis.workflows.radiomics.spec import RadiomicsSpec
from analysis.workflows.radiomics.summary import summarise
from analysis.workflows.radiomics.units import Checkpoints, calls_for, run_unit, units_of
from analysis.workflows.result import answers

_SECONDS_PER_MODEL_AND_SUBJECT = 3e-4


def prepare_radiomics(study: Study, spec: RadiomicsSpec) -> Plan:
    """Raise at once what a run would refuse."""
    return Plan(study, spec)


@answers
def radiomics(
    study: Study,
    spec: RadiomicsSpec,
    progress: Progress = unreported,
    checkpoints: Path | None = None,
) -> RadiomicsResult:
    """Cross-validate every model. With `checkpoints`, a folder, a run resumes where one stopped."""
    plan = Plan(study, spec)
    units, kept = units_of(plan), checkpoints and Checkpoints(checkpoints, study, spec)
    found = kept.load(units) if kept else {}
    waiting, before = [unit for unit in units if unit not in found], len(found)
    models = len(waiting) * len(plan.grid.selectors) * len(plan.grid.classifiers)
    runner = Runner(
        lambda task, done, _: progress(task, before + done, len(units)),
        parallel=models * len(plan.is_case) * _SECONDS_PER_MODEL_AND_SUBJECT > WORTH_WORKERS_S,
    )
    with threads_for(0):
        results = runner.map("Validating the models", run_unit, calls_for(plan, waiting), batch=1)
        for unit, arrays in zip(waiting, results, strict=True):
            found[unit] = arrays
            if kept:
                kept.save(unit, arrays)
        result = summarise(plan, found)
    assert result is not None
    return result


def radiomics_so_far(
    study: Study, spec: RadiomicsSpec, checkpoints: Path
) -> RadiomicsResult | None:
    """What a run's finished units show; None until one approach has been through every fold."""
    plan = Plan(study, spec)
    with threads_for(0):
        return summarise(plan, Checkpoints(checkpoints, study, spec).load(units_of(plan)))
