"""The four strategies side by side, and the confounders' own patterns."""

from analysis.errors import listing
from analysis.figures import wording
from analysis.figures.panels import LEGEND, Panel, Presentation, adjustment_line
from analysis.figures.scene import scene_data
from analysis.figures.theme import axis, layout
from analysis.workflows.lab.strategies import ConfounderPatterns, SideBySide

_MOST_MEASUREMENTS = 6


def present_side_by_side(found: SideBySide) -> Presentation:
    picture = found.picture
    shown = [name for name, row in picture.differences.items() if row.headline][:_MOST_MEASUREMENTS]
    panels, changes = {}, []
    rows = [["Measurement", "Unadjusted", "95 % CI", "Adjusted", "95 % CI"]]
    for name in shown:
        before, after = found.unadjusted[name], picture.differences[name]
        changes.append(f"{after.label} from {wording.change(before)} to {wording.change(after)}")
        rows.append(
            [
                after.label,
                *(
                    words(own)
                    for own in (before, after)
                    for words in (wording.change, wording.interval)
                ),
            ]
        )
        lines = [
            adjustment_line(how, own.positions.tolist(), own.curves[name].values.tolist())
            for how, own in picture.deformations.items()
        ]
        axes = {"xaxis": axis(wording.caption(picture, "none").axis), "yaxis": axis(after.unit)}
        panels[name] = Panel(
            after.label,
            "Along each strategy's mode.",
            {"data": lines, "layout": layout(legend=LEGEND, hovermode="x", **axes)},
            height=230,
        )
    panels["differences"] = Panel(
        "What adjustment changed",
        "From the subjects' own measurements. All three strategies share the adjusted difference.",
        table=rows,
        wide=True,
    )
    what = (
        f"the change per unit of {wording.variable(picture.outcome)}"
        if picture.scale
        else " minus ".join(wording.group_names(picture))
    )
    finding = (
        f"Adjusting for {listing(map(wording.variable, picture.confounders))} moves {what}: "
        f"{listing(changes)}."
    )
    scene = scene_data(picture) | {"panes": list(picture.deformations), "compared": True}
    return Presentation(
        finding, panels, list(picture.notes), scene, wording.left_out(picture.left_out)
    )


def present_patterns(found: ConfounderPatterns) -> Presentation:
    picture = found.picture
    keys = sorted(picture.deformations, key=lambda key: -picture.variance_shares[key])
    headline = {
        name: own for name, own in picture.deformations[keys[0]].curves.items() if own.headline
    }
    shown = list(headline)[:_MOST_MEASUREMENTS]
    rows = [["Confounder", "Partial R²", *(headline[name].label for name in shown)]]
    for key in keys:
        response = picture.deformations[key].response()
        rows.append(
            [
                wording.caption(picture, key).title,
                f"{picture.variance_shares[key]:.3f}",
                *(f"{response[name]:+.1f} %" for name in shown),
            ]
        )
    table = Panel(
        "Each confounder's effect",
        "The change with one SD of a number, or with a category against the first, "
        "at equal values of the others.",
        table=rows,
        wide=True,
    )
    finding = (
        f"Of the confounders, {rows[1][0]} explains most of the variation in shape (partial "
        f"R² {rows[1][1]})."
    )
    scene = scene_data(picture) | {"panes": keys[:2], "groups": ["higher", "lower"]}
    return Presentation(
        finding, {"effects": table}, list(picture.notes), scene, wording.left_out(picture.left_out)
    )
