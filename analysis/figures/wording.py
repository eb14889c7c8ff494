"""A mode analysis in words, for the page, the report and the command alike."""

import math
from dataclasses import dataclass
from decimal import Decimal

from analysis.data.groups import REST
from analysis.errors import counted, listing
from analysis.workflows.mode_result import Difference, ModeEvidence, ModePicture
from analysis.workflows.mode_spec import ModeSpec

REDUCER_LABELS = {"pca": "PCA", "pls": "PLS", "pca_pls": "PCA + PLS"}
_MOST_IN_SENTENCE = 3


@dataclass(frozen=True)
class Caption:
    title: str
    question: str
    unit: str
    axis: str


def group_names(picture: ModePicture) -> tuple[str, str]:
    """The case's and the control's names. A code such as 1 or yes needs its column's name."""

    def name(group: str) -> str:
        if group == REST:
            return "all others"
        is_code = (
            len(group) < 2 or group[0].isdigit() or group.lower() in ("yes", "no", "true", "false")
        )
        return f"{picture.outcome} {group}" if is_code else group

    return name(picture.case), name(picture.control)


def caption(picture: ModePicture, key: str) -> Caption:
    case, control = group_names(picture)
    if key == "mode":
        question = f"What best tells {case} from {control}?"
        return Caption("Discriminative mode", question, "SD", f"SD along the mode, towards {case}")
    if key == "difference":
        question = f"How does {case} differ from {control}, {_adjustment(picture)}?"
        axis = f"Multiples of the difference, {case} minus {control}"
        return Caption("Group difference", question, "\u00d7 the difference", axis)
    question = (
        f"How do shapes vary, whatever the group? {picture.variance_shares[key]:.0%} of variance."
    )
    return Caption(f"Principal component {key[2:]}", question, "SD", "SD along the component")


def finding_parts(picture: ModePicture) -> tuple[str, list[tuple[str, str]]]:
    """The finding's opening, and each measurement's change with its interval."""
    case, control = group_names(picture)
    adjustment = _adjustment(picture)
    opening = (
        f"{adjustment[0].upper()}{adjustment[1:]}, {case} (n = {picture.n_case:,}) "
        f"minus {control} (n = {picture.n_control:,}):"
    )
    shown = [row for row in picture.differences.values() if row.headline]
    if len(shown) > _MOST_IN_SENTENCE + 2:
        # The first few, not the largest: choosing by size would invalidate the intervals.
        shown = [row for row in shown if row.unit != "cm²"][: _MOST_IN_SENTENCE + 2]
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
    # Two digits, or more where they would round a p-value below 0.05 up to it.
    digits = f"{p_value:.2g}" if not 0.0495 <= p_value < 0.05 else f"{p_value:.5g}"
    p = f"p {'≤' if floor else '='} {Decimal(digits):f}"
    if p_value < 0.05:
        return f"The shapes differ overall ({p})."
    return f"No overall difference in shape is shown ({p})."


def change(row: Difference) -> str:
    return f"{_signed(row.change, row)}\u00a0{row.unit}".strip()


def interval(row: Difference) -> str:
    return f"{_signed(row.low, row)} to {_signed(row.high, row)}"


def difference_rows(picture: ModePicture) -> list[list[str]]:
    """The table of group differences, header first."""
    control = group_names(picture)[1]
    return [["Measurement", f"Mean: {control}", "Difference", "95 % CI"]] + [
        [
            row.label,
            f"{row.control_mean:.{_decimals(row)}f}\u00a0{row.unit}".strip(),
            change(row),
            interval(row),
        ]
        for row in picture.differences.values()
    ]


def performance_rows(picture: ModePicture, evidence: ModeEvidence) -> list[list[str]]:
    """The table of held-out performance, header first."""
    with_covariates = picture.confounders and picture.spec.adjustment in ("covariate", "both")
    models = {
        "Shape and confounders" if with_covariates else "Shape": evidence.held_out,
        "Confounders only" if picture.confounders else "Chance (no confounders)": evidence.baseline,
    }
    rows = [[name, f"{model.auc:.3f}", f"{model.log_loss:.3f}"] for name, model in models.items()]
    return [["Held out", "AUC", "Log-loss"], *rows]


def remarks(picture: ModePicture) -> list[str]:
    """The notes, after a word on who was left out."""
    if not picture.left_out:
        return list(picture.notes)
    who = listing(f"{out.subject} ({out.reason})" for out in picture.left_out)
    return [f"Left out {counted(len(picture.left_out), 'subject')}: {who}.", *picture.notes]


def _adjustment(picture: ModePicture) -> str:
    names = [name.upper() if name in ("bsa", "bmi") else name for name in picture.adjusted_for]
    return f"at equal {listing(names)}" if names else "unadjusted"


def _decimals(row: Difference) -> int:
    """Enough for two digits of the interval's width, and at least one."""
    width = row.high - row.low
    return min(6, max(1, 1 - math.floor(math.log10(width)))) if 0 < width < math.inf else 1


def _signed(value: float, row: Difference) -> str:
    return f"{value:+.{_decimals(row)}f}".replace("-", "\u2212")
