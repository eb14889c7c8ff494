"""Commands that analyse a study's radiomic features."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from analysis.workflows.radiomics.spec import RadiomicsSpec, RepeatabilitySpec, SliceSpec
from cohortshape.commands.options import DEFAULTS, Shared, split
from cohortshape.commands.output import NOWHERE, Output, ask_and_show

_EVERY_READING, _FIRST = RepeatabilitySpec(), SliceSpec()
_Several = Annotated[tuple[str, ...], Parameter(consume_multiple=True)]


@dataclass(frozen=True)
class _AsTyped(RadiomicsSpec):
    """The spec before its lists are split at commas, and so before they can be checked.

    Parameters
    ----------
    approaches
        original, icc2, icc3, dafit, dafit_icc2, dafit_icc3. Defaults to all that the data allow.
    selectors
        full, lincomb, corr, pca. Defaults to the preset's.
    classifiers
        linear, logistic, ridge, elastic_net, lasso, neural_net, mlp, svm_poly, svm_rbf,
        random_forest, boosting. Defaults to the preset's.
    """

    approaches: _Several = ()  # type: ignore[assignment]
    selectors: _Several = ()  # type: ignore[assignment]
    classifiers: _Several = ()  # type: ignore[assignment]


def radiomics(
    study: str,
    /,
    *,
    spec: Annotated[_AsTyped, Parameter(name="*")],
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Cross-validate a grid of radiomic models. An interrupted run resumes."""
    lists = {
        name: split(getattr(spec, name)) for name in ("approaches", "selectors", "classifiers")
    }
    ask_and_show(study, "radiomics", RadiomicsSpec.from_dict(vars(spec) | lists), output, shared)


def repeatability(
    study: str,
    /,
    *,
    spec: Annotated[RepeatabilitySpec, Parameter(name="*")] = _EVERY_READING,
    seed: int = 0,
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Give each feature's ICC between readings, with its interval and grade.

    Parameters
    ----------
    seed
        Taken like every analysis's; an ICC draws no random numbers.
    """
    ask_and_show(study, "repeatability", spec, output, shared)


def slices(
    study: str,
    /,
    *,
    spec: Annotated[SliceSpec, Parameter(name="*")] = _FIRST,
    output: Output = NOWHERE,
    shared: Shared = DEFAULTS,
) -> None:
    """Show the slices and masks that one subject's features were taken from."""
    ask_and_show(study, "slices", spec, output, shared)
