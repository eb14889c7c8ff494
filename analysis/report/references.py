"""The papers that a methods paragraph can cite."""

_PAPERS = {
    "confounding": (
        "Bernardino G, et al. Handling confounding variables in statistical shape analysis: "
        "application to cardiac remodelling. Med Image Anal 2020."
    ),
    "imca": (
        "Zhang X, et al. Information maximizing component analysis of left ventricular "
        "remodeling due to myocardial infarction. J Transl Med 2015."
    ),
    "organs": (
        "Selle M, et al. Dimension reduction and outlier detection of 3-D shapes derived "
        "from multi-organ CT images. BMC Med Inform Decis Mak 2024."
    ),
    "radiomics": (
        "Priya S, et al. Radiomics side experiments and DAFIT approach in identifying "
        "pulmonary hypertension using cardiac MRI derived radiomics based machine learning "
        "models. Sci Rep 2021."
    ),
    "dafit": (
        "Götz M, Maier-Hein KH. Optimal statistical incorporation of independent feature "
        "stability information into radiomics studies. Sci Rep 2020."
    ),
    "icc": (
        "McGraw KO, Wong SP. Forming inferences about some intraclass correlation "
        "coefficients. Psychol Methods 1996."
    ),
    "procrustes": "Gower JC. Generalized Procrustes analysis. Psychometrika 1975.",
    "cpd": (
        "Myronenko A, Song X. Point set registration: coherent point drift. "
        "IEEE Trans Pattern Anal Mach Intell 2010."
    ),
    "pls": (
        "Wold S, Sjöström M, Eriksson L. PLS-regression: a basic tool of chemometrics. "
        "Chemom Intell Lab Syst 2001."
    ),
    "robust_errors": (
        "Bell RM, McCaffrey DF. Bias reduction in standard errors for linear regression with "
        "multi-stage samples. Surv Methodol 2002."
    ),
    "delong": (
        "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
        "correlated receiver operating characteristic curves: a nonparametric approach. "
        "Biometrics 1988."
    ),
    "nadeau": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 2003.",
    "picking": (
        "Tsamardinos I, Greasidou E, Borboudakis G. Bootstrapping the out-of-sample "
        "predictions for efficient and accurate cross-validation. Mach Learn 2018."
    ),
    "isomap": (
        "Tenenbaum JB, de Silva V, Langford JC. A global geometric framework for nonlinear "
        "dimensionality reduction. Science 2000."
    ),
    "heat": (
        "Crane K, Weischedel C, Wardetzky M. Geodesics in heat: "
        "a new approach to computing distance based on heat flow. ACM Trans Graph 2013."
    ),
    "mcia": (
        "Meng C, et al. A multivariate approach to the integration of multi-omics datasets. "
        "BMC Bioinformatics 2014."
    ),
    "tsne": "van der Maaten L, Hinton G. Visualizing data using t-SNE. J Mach Learn Res 2008.",
    "bagplot": "Rousseeuw PJ, Ruts I, Tukey JW. The bagplot: a bivariate boxplot. Am Stat 1999.",
}


def cite(paper: str) -> str:
    """A mark that `numbered` replaces. No user's text can hold its control characters."""
    return f"\x02{paper}\x03"


def numbered(text: str) -> tuple[str, list[str]]:
    """The text with its marks as numbers, in the order of first mention, and those papers."""
    cited = sorted(
        (key for key in _PAPERS if cite(key) in text), key=lambda key: text.index(cite(key))
    )
    for number, key in enumerate(cited, 1):
        text = text.replace(cite(key), f"[{number}]")
    return text, [_PAPERS[key] for key in cited]
