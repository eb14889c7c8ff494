"""A methods paragraph, written from the settings that a result really used."""

from collections.abc import Collection
from typing import Any

from analysis.data.choices import REDUCER_LABELS
from analysis.data.roles import END_DIASTOLE, END_SYSTOLE
from analysis.data.shapes import ShapeSet
from analysis.data.study import Study
from analysis.data.subgroups import Subgroup
from analysis.errors import counted, listing
from analysis.figures.radiomics.labels import features_in_words
from analysis.figures.wording import group_label, variable
from analysis.methods.statistics.reducers import Reduction
from analysis.report.references import cite
from analysis.workflows.account import Account, account_of
from analysis.workflows.measure import MYOCARDIUM_G_PER_ML, measurements
from analysis.workflows.setting import Setting

_FITTED_ON = {"within": "within groups", "controls": "on the controls", "pooled": "on all subjects"}
_PHASES = {END_DIASTOLE: "end diastole (ED)", END_SYSTOLE: "end systole (ES)"}
_DEFINITIONS = {
    "lv_mass_g": "Left ventricular (LV) mass is the wall's volume times "
    f"{MYOCARDIUM_G_PER_ML} g/mL.",
    "ventricular_mass_g": "Ventricular mass is the volume between the epicardium and both cavities "
    f"times {MYOCARDIUM_G_PER_ML} g/mL.",
    "lv_wall_mm": "Mean wall thickness is the LV wall's volume over its mid-wall area.",
    "lv_sphericity": "Sphericity is the LV cavity's end-diastolic volume over that of a sphere "
    "whose diameter is its long axis.",
}


def shape_methods(question: str, result: Any, setting: Setting) -> list[str]:
    """For every analysis that takes Explore's settings."""
    spec: Any = setting.spec
    sample = setting.sample
    names = listing(map(variable, sample.confounders), 50)
    groups = " with ".join(
        group_label(sample.outcome, own) for own in (sample.case, sample.control)
    )
    opening = (
        f"Shape was related to {variable(sample.outcome)}"
        if sample.is_continuous
        else f"We compared {groups}"
    )
    opening += f" in {counted(len(sample.ids), 'subject')}"
    if not sample.is_continuous:
        opening += f" ({sample.values.sum():,} and {(~sample.values).sum():,})"
    opening += "."
    if spec.subgroup:
        rule = Subgroup.parse(spec.subgroup, setting.study.table.columns)
        opening += f" The analysis was restricted to {rule.in_words()}."
    if question == "balance":
        return [
            opening,
            *_exclusions(account_of(result, sample)),
            "Balance was judged by standardised differences, with Mann-Whitney tests for numbers "
            "and Fisher's test for categories.",
        ]
    size = "scaled to one size" if spec.remove_size else "with size kept"
    sentences = [
        opening,
        *_exclusions(account_of(result, sample)),
        *correspondence(setting.study, setting.sets, sample.ids),
        f"Shapes were aligned by generalised Procrustes analysis {cite('procrustes')}, {size}.",
    ]
    if setting.space.stage.handedness == "mirrored":
        sentences.append("The files held mirror images, so the shapes were reflected for display.")
    if setting.space.variance_kept < 1 - 1e-4:
        sentences.append(
            f"They were reduced to {len(setting.space.axes)} principal axes, which hold "
            f"{setting.space.variance_kept:.1%} of the variance."
        )
    deflated = f"removed from the shapes by {_deflation(spec)}"
    strategies = (
        f"no adjustment, {names} as covariates, their effect {deflated}, "
        f"and both {cite('confounding')}"
    )
    validated = (
        f"by stratified {setting.fold_count}-fold cross-validation, with every step after "
        "alignment refitted in each fold"
    )
    if question in ("modes", "index", "patient", "side_by_side", "stress"):
        with setting.threads():
            reduction = setting.training().fit(spec.recipe).reduction
        sentences.append(_model(setting, reduction))
    if question in ("modes", "index", "patient"):
        sentences.append(_adjustment(spec.adjustment, len(reduction.basis), names, deflated))
    if question in ("modes", "patient", "compare", "side_by_side", "confounders", "stress"):
        sentences += _definitions(setting)
    match question:
        case "modes":
            adjusted = f", adjusted for {names}" if names and spec.adjustment != "none" else ""
            sentences += [
                f"Performance was estimated {validated}"
                + (", less the optimism of picking the model from a grid." if spec.picked else "."),
                f"Differences are least-squares coefficients{adjusted}, with 95 % intervals from "
                "heteroscedasticity-consistent (HC2) standard errors and Bell-McCaffrey degrees of "
                f"freedom {cite('robust_errors')}.",
                f"The overall difference in shape was tested by {spec.permutations:,} "
                "studentised sign flips.",
            ]
        case "index":
            sentences.append(f"Each subject's index was held out {validated}.")
        case "patient":
            sentences.append(
                "The model was fitted without the patient. "
                "Percentiles are among the others' scores, "
                f"held out {validated}; expected values and 95 % prediction ranges come from the "
                f"controls{f', by regression on {names}' if names else ''}."
            )
        case "side_by_side":
            sentences.append(f"We compared {strategies}, {validated}.")
        case "confounders":
            sentences.append(
                f"The effect of {names} on shape was estimated by {_deflation(spec)} "
                f"{cite('confounding')}."
            )
        case "models":
            sentences.append(
                f"{len(result.cells)} models, of every reducer and adjustment "
                f"{cite('confounding')}, were "
                f"compared {validated}. The best was corrected for its selection by "
                "bootstrapping the "
                f"held-out predictions {cite('picking')}."
            )
        case "embedding":
            sentences.append(
                f"{len(result.ids):,} shapes were embedded by Isomap {cite('isomap')}, "
                "as they are and "
                f"with the effect of {names} {deflated} {cite('confounding')}."
            )
        case "stress":
            sentences += [
                f"We drew {spec.repeats} unbalanced cohorts, "
                f"each keeping {result.kept} of the {result.of} "
                f"{spec.downsample} with chances in proportion to rank on "
                f"{variable(result.variable)}, and "
                f"refitted the mode in each under {strategies}. "
                "Stability is the median correlation of "
                "its scores with those of the whole cohort's mode.",
            ]
        case "compare":
            sentences += [
                f"Logistic models of {names or 'an intercept'} alone, and with "
                f"{listing((own.name for own in result.models if own.added), 50)}, "
                "were ranked by log-loss "
                f"{validated}. The indices are linear discriminant analysis and information "
                f"maximizing component analysis {cite('imca')}.",
                f"AUC intervals are DeLong's {cite('delong')}, "
                "and models were compared by the corrected "
                f"resampled t-test {cite('nadeau')}. Whether shape adds to the baseline was "
                f"tested by up to {result.permutations} permutations through the whole "
                "cross-validation, with Besag and Clifford's sequential stopping.",
            ]
            if texture := result.texture:
                sentences.append(
                    f"{texture.name} is a ridge score of {features_in_words(texture.families)}. "
                    "Whether they add to a model was tested by kernel ridge models of its "
                    f"residuals, against {texture.draws} outcomes drawn from it."
                )
    return sentences


def outlier_methods(result: Any) -> list[str]:
    spec, survey, study = result.spec, result.survey, result.study
    organs = {(own.structure, own.phase) for own in survey.organs}
    sets = tuple(own for own in study.shapes if (own.structure, own.phase) in organs)
    described = (
        "its mean curvature at every vertex, up to 500 ratios of Euclidean to geodesic distance "
        f"{cite('heat')}, and its area over its volume {cite('organs')}"
        if sets[0].faces.size
        else "its aligned coordinates"
    )
    removed = (
        f", after removing the linear effect of {listing(spec.confounders, 50)}"
        if spec.confounders
        else ""
    )
    joint = survey.coinertia
    mcia = (
        f"multiple co-inertia analysis {cite('mcia')} (as in {spec.preprocessing}, fitted on "
        f"{joint.fitted.sum():,} subjects with all organs), "
        if joint
        else ""
    )
    return [
        *correspondence(study, sets, study.subjects),
        f"Each organ was described by {described}{removed}.",
        f"The standardised descriptors were embedded by {mcia}principal component analysis "
        "and t-SNE "
        f"{cite('tsne')}, and drawn as bagplots with exact halfspace depth {cite('bagplot')}.",
        f"Organs were flagged, at a nominal rate of {100 * spec.alpha:g} %, "
        "by robust scores of their log "
        "volume, their distances within and from a five-mode shape model, "
        "their discordance with the "
        "subject's other organs, and their position among them, where the study allows each.",
    ]


def _exclusions(account: Account) -> list[str]:
    (_, everyone), *steps, _ = account.flow
    if not steps:
        return []
    counts = "; ".join(f"{count:,} {step[0].lower()}{step[1:]}" for step, count in steps)
    return [f"Of the {everyone:,} subjects in the files, the others were not analysed ({counts})."]


def _definitions(setting: Setting) -> list[str]:
    taken = measurements(setting.study, setting.sets, setting.space.sizes)
    return [sentence for name, sentence in _DEFINITIONS.items() if name in taken]


def correspondence(study: Study, sets: tuple[ShapeSet, ...], ids: Collection[str]) -> list[str]:
    structures = listing(dict.fromkeys(study.label_of(own.structure) for own in sets), 50)
    phases = list(dict.fromkeys(_PHASES.get(own.phase, own.phase) for own in sets if own.phase))
    vertices = sum({own.structure: own.vertices.shape[1] for own in sets}.values())
    kind = "vertices" if any(own.faces.size for own in sets) else "landmarks"
    size = f"{vertices:,} {kind}"
    if len(phases) > 1:
        size += f" at each phase, {sum(own.vertices.shape[1] for own in sets):,} in all"
    what = f"{structures}{f' at {listing(phases, 50)}' if phases else ''}, with {size}"
    analysed = set(ids)
    chosen = {(i, own.structure, own.phase) for own in sets for i in own.ids if i in analysed}
    registered = sum(own.fit_mm is not None and own.place in chosen for own in study.inspections)
    if not registered:
        return [f"The shapes were {what}, supplied in point correspondence."]
    meshed = "Label maps were meshed by marching cubes, and " if study.masks else "In all, "
    return [
        f"The shapes were {what}.",
        f"{meshed}{counted(registered, 'surface')} were brought into correspondence with a "
        "template by "
        f"affine and non-rigid coherent point drift {cite('cpd')}.",
    ]


def _model(setting: Setting, reduction: Reduction) -> str:
    spec = setting.spec
    pca = counted(reduction.principal_count or 0, "principal component")
    pls = f"{counted(len(reduction.basis), 'partial least squares component')} {cite('pls')}"
    last = "linear" if setting.sample.is_continuous else "logistic"
    if "pls" in spec.reducer:
        reduced = pls + (f" of {pca}" if spec.reducer == "pca_pls" else "")
    elif spec.reducer == "imca":
        reduced = (
            f"one index by information maximizing component analysis {cite('imca')} "
            f"({spec.divergence} divergence) of {pca}"
        )
    else:
        named = f"{counted(len(reduction.basis), 'component')} by {REDUCER_LABELS[spec.reducer]}"
        reduced = {"pca": pca, "lda": f"Fisher's linear discriminant of {pca}"}.get(
            spec.reducer, named
        )
    return (
        f"They were reduced to {reduced}, and the discriminative mode was fitted by ridge "
        f"{last} regression."
    )


def _adjustment(how: str, components: int, names: str, deflated: str) -> str:
    if not names or how == "none":
        return f"No adjustment was made for confounders {cite('confounding')}."
    if how == "covariate" and components == 1:
        deflated = "removed from the shapes by least squares within groups"
    elif how == "covariate":
        return f"That regression was adjusted for {names} {cite('confounding')}."
    also = "" if how == "deflation" else ", and they were also covariates in that regression"
    return f"The effect of {names} was first {deflated}{also} {cite('confounding')}."


def _deflation(spec: Any) -> str:
    count = spec.deflation_components
    how = f"partial least squares ({counted(count, 'component')})" if count else "least squares"
    return f"{how} {_FITTED_ON[spec.deflation_fit]}"
