"""A mode analysis in words, for the page, the report and the command alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from analysis.data.groups import REST
from analysis.data.study import Exclusion
from analysis.errors import counted, listing
from analysis.workflows.certainty import ALPHA, Certainty
from analysis.workflows.deformation import Deformation
from analysis.workflows.mode_result import Difference, ModeEvidence, ModePicture
from analysis.workflows.mode_spec import ModeSpec

ADJUSTMENT_WORDS = {
    "none": "Confounders are ignored.",
    "covariate": "Confounders join shape in the model.",
    "deflation": "Their effect is first taken off each shape.",
    "both": "Deflation, then confounders in the model.",
}
METRICS = {"auc": "AUC", "log_loss": "Log-loss", "r2": "R²"}
_MOST_IN_SENTENCE = 5


@dataclass(frozen=True)
class Caption:
    title: str
    question: str
    unit: str
    axis: str


def group_label(outcome: str, group: str) -> str:
    """A code such as 1 or yes needs its column's name."""
    if group == REST:
        return "all others"
    is_code = (
        len(group) < 2 or group[0].isdigit() or group.lower() in ("yes", "no", "true", "false")
    )
    return f"{outcome} {group}" if is_code else group


def group_names(picture: ModePicture) -> tuple[str, str]:
    """What lies at the slider's two ends: the case and the control, or high and low values."""
    if picture.scale:
        return f"higher {variable(picture.outcome)}", f"lower {variable(picture.outcome)}"
    return group_label(picture.outcome, picture.case), group_label(picture.outcome, picture.control)


def variable(name: str) -> str:
    return name.upper() if name in ("bsa", "bmi") else name


def title(picture: ModePicture) -> str:
    return (
        f"Shape and {variable(picture.outcome)}"
        if picture.scale
        else " against ".join(group_names(picture))
    )


def caption(picture: ModePicture, key: str) -> Caption:
    case, control = group_names(picture)
    outcome, along_mode = variable(picture.outcome), f"SD along the mode, towards {case}"
    if key == "mode":
        question = (
            f"What best predicts {outcome}?"
            if picture.scale
            else f"What best tells {case} from {control}?"
        )
        return Caption("Discriminative mode", question, "SD", along_mode)
    if key == "difference" and picture.scale:
        expected = picture.spec.value_shape == "regression"
        question = (
            f"What shape goes with each {outcome}, {adjustment(picture)}?"
            if expected
            else f"Which likely shape does the model read as each {outcome}? It exaggerates."
        )
        return Caption(f"Shape by {outcome}", question, outcome, outcome)
    if key == "difference":
        question = f"How does {case} differ from {control}, {adjustment(picture)}?"
        axis = f"Multiples of {case} minus {control}, from the mean of both"
        return Caption("Group difference", question, "\u00d7 the difference", axis)
    if key in ADJUSTMENT_WORDS:
        return Caption(key.capitalize(), ADJUSTMENT_WORDS[key], "SD", along_mode)
    if key.startswith("imca"):
        return Caption(
            f"IMCA mode {key[4:]}", "What else tells the groups apart?", "SD", "SD along the mode"
        )
    if key.startswith("percentile:"):
        return Caption(
            f"{key.partition(':')[2]}th percentile", "The average shape at this index.", "", ""
        )
    if key == "patient":
        return Caption(
            "The patient", "Changes in the read-out are from the expected values.", "", ""
        )
    if key == "expected":
        return Caption("Expected", f"The average of {control}, {like(picture)}.", "", "")
    share = picture.variance_shares[key]
    if key.startswith("confounder:"):
        name, _, level = key.removeprefix("confounder:").partition("=")
        question = (
            f"Partial R² {share:.3f}: the share of the remaining variation that "
            f"{variable(name)} explains."
        )
        if level:
            return Caption(
                f"{name}: {level}",
                question,
                "\u00d7 the effect",
                f"Multiples of the effect of {name} {level}",
            )
        return Caption(variable(name), question, "SD", f"SD of {variable(name)}")
    question = f"How do shapes vary, whatever the outcome? {share:.0%} of variance."
    return Caption(f"Principal component {key[2:]}", question, "SD", "SD along the component")


def group_means(picture: ModePicture, key: str) -> list[tuple[float, str]]:
    """Where the controls' and the cases' mean lie along a group difference, and their names."""
    if key != "difference" or picture.scale:
        return []
    origin, (case, control) = picture.deformations[key].origin, group_names(picture)
    return [(origin, f"Mean of {control}"), (origin + 1, f"Mean of {case}")]


def baseline(picture: ModePicture, key: str) -> str:
    """The shape that a deformation's colours and percentages are told from."""
    return f"the mean of {group_names(picture)[1]}" if group_means(picture, key) else "the mean"


def impossible(deformation: Deformation, position: float) -> str:
    why = deformation.impossibility(position)
    return why and f"Impossible shape: {why}"


def finding_parts(picture: ModePicture) -> tuple[str, list[tuple[str, str]]]:
    """The finding's opening, and each measurement's change with its interval."""
    case, control = group_names(picture)
    adjusted = adjustment(picture) + (
        f", where {picture.spec.subgroup}" if picture.spec.subgroup else ""
    )
    compared = (
        f"for each unit of {variable(picture.outcome)} (n = {picture.n_case:,})"
        if picture.scale
        else f"{case} (n = {picture.n_case:,}) minus {control} (n = {picture.n_control:,})"
    )
    opening = f"{adjusted[0].upper()}{adjusted[1:]}, {compared}:"
    shown = [row for row in picture.differences.values() if row.headline]
    if len(shown) > _MOST_IN_SENTENCE:
        # The first few, not the largest: choosing by size would invalidate the intervals.
        shown = [row for row in shown if row.unit != "cm²"][:_MOST_IN_SENTENCE]
    return opening, [
        (f"{row.label} {change(row)}", f"({'' if index else '95 % CI '}{interval(row)})")
        for index, row in enumerate(shown)
    ]


def finding(picture: ModePicture, evidence: ModeEvidence) -> str:
    opening, parts = finding_parts(picture)
    changes = ", ".join(f"{change} {interval}" for change, interval in parts)
    return f"{opening} {changes}. {verdict(evidence.p_value, picture.spec)}"


def verdict(p_value: float, spec: ModeSpec) -> str:
    floor = p_value <= 1 / (1 + spec.permutations)
    # Two digits, or more where they would round a p-value to the threshold.
    digits = f"{p_value:.5g}" if round(p_value, 3) == ALPHA else f"{p_value:.2g}"
    p = f"p {'≤' if floor else '='} {Decimal(digits):f}"
    if p_value <= ALPHA:
        return f"The shapes differ overall ({p})."
    return f"No overall difference in shape is shown ({p})."


def p_text(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def like(picture: ModePicture) -> str:
    names = listing(map(variable, picture.confounders))
    return f"at the patient's {names}" if names else "unadjusted"


def change(row: Difference, decimals: int | None = None) -> str:
    unit = "percentage points" if row.unit == "%" else row.unit
    return f"{_signed(row.change, decimals or _decimals(row))}\u00a0{unit}".strip()


def interval(row: Difference, decimals: int | None = None) -> str:
    return " to ".join(_signed(end, decimals or _decimals(row)) for end in (row.low, row.high))


def certainty_words(found: Certainty) -> str:
    summary = found.to_dict()["stability"]
    return (
        f"{found.differing_share:.1%} of the vertices differ after alignment (family-wise p ≤ "
        f"{ALPHA}). "
        f"Bootstrapped modes have a similarity of {summary['median']:.2f} to this one "
        f"(95 % range {summary['low']:.2f} to {summary['high']:.2f}); "
        "the bands are their 95 % range."
    )


def difference_rows(picture: ModePicture, *, distinct: bool = False) -> list[list[str]]:
    """The table of group differences, header first: a row a measurement, or a distinct one."""
    heads = [f"Mean: {group_names(picture)[1]}", "Difference"]
    heads = ["Mean", f"Per unit of {variable(picture.outcome)}"] if picture.scale else heads
    # A cavity's own volume is its EDV or ESV again.
    clinical = {
        f"{row.control_mean:.9g}"
        for name, row in picture.differences.items()
        if distinct and name.endswith(("_edv_ml", "_esv_ml"))
    }
    rows = [
        row
        for name, row in picture.differences.items()
        if not (name.endswith("_volume_ml") and f"{row.control_mean:.9g}" in clinical)
    ]
    decimals = {row.unit: _decimals(row) for row in sorted(rows, key=_decimals)}
    return [["Measurement", *heads, "95 % CI"]] + [
        [
            row.label,
            f"{row.control_mean:.{decimals[row.unit]}f}\u00a0{row.unit}".strip(),
            change(row, decimals[row.unit]),
            interval(row, decimals[row.unit]),
        ]
        for row in rows
    ]


def performance_rows(picture: ModePicture, evidence: ModeEvidence) -> list[list[str]]:
    """The table of held-out performance, header first."""
    with_covariates = picture.confounders and picture.spec.adjustment in ("covariate", "both")
    models = {
        "Shape and confounders" if with_covariates else "Shape": evidence.held_out,
        "Confounders only" if picture.confounders else "Chance (no confounders)": evidence.baseline,
    }
    rows = [
        [name, *(f"{v:.3f}" for v in model.to_dict().values())] for name, model in models.items()
    ]
    return [["Held out", *(METRICS[name] for name in evidence.held_out.to_dict())], *rows]


def left_out(subjects: Sequence[Exclusion]) -> list[str]:
    """A note that names who was left out, if anyone was."""
    who = listing(f"{out.subject} ({out.reason})" for out in subjects)
    return [f"Left out {counted(len(subjects), 'subject')}: {who}."] if who else []


def adjustment(picture: ModePicture) -> str:
    names = listing(map(variable, picture.adjusted_for))
    return f"at equal {names}" if names else "unadjusted"


def _decimals(row: Difference) -> int:
    """Enough for two digits of the interval's width, and at least one."""
    width = row.high - row.low
    return min(6, max(1, 1 - math.floor(math.log10(width)))) if 0 < width < math.inf else 1


def _signed(value: float, decimals: int) -> str:
    return f"{value:+.{decimals}f}".replace("-", "\u2212")
