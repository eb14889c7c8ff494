"""What were a subject's features taken from?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.arrays import Floats
from analysis.data.features import Slice
from analysis.data.names import find_name
from analysis.data.study import Study
from analysis.errors import InputError, listing
from analysis.workflows.radiomics.spec import SliceSpec
from analysis.workflows.result import Result, answers


@dataclass(frozen=True)
class RegionView:
    """`outlines` are closed lines (n_points, 2) of x and y in mm; `window` is black and white."""

    region: str
    image: Floats
    spacing: tuple[float, float]
    window: tuple[float, float]
    outlines: list[Floats]
    pixels: int
    mean: float
    sd: float

    @property
    def area_mm2(self) -> float:
        return self.pixels * self.spacing[0] * self.spacing[1]


@dataclass(frozen=True, repr=False)
class TextureSlice(Result):
    spec: SliceSpec
    subject: str
    views: list[RegionView]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.to_dict()["regions"]).set_index("region")

    def to_dict(self) -> dict[str, Any]:
        keys = ("region", "pixels", "area_mm2", "mean", "sd")
        regions = [{key: getattr(view, key) for key in keys} for view in self.views]
        return {"subject": self.subject, "regions": regions}

    def __repr__(self) -> str:
        return f"<Slices of {self.subject}: {listing(view.region for view in self.views)}>"


@answers
def texture_slice(study: Study, spec: SliceSpec) -> TextureSlice:
    if study.slices is None:
        raise InputError("This study holds no images. Import it with images and masks to see them.")
    having = {subject for subject, _ in study.slices.places}
    subjects = [subject for subject in study.subjects if subject in having]
    subject = find_name(spec.subject, subjects, "imaged subject") if spec.subject else subjects[0]
    views = [
        _view(region, own) for region in study.regions if (own := study.slices.get(subject, region))
    ]
    return TextureSlice(spec, subject, views)


def _view(region: str, own: Slice) -> RegionView:
    from skimage.measure import find_contours

    # The padding closes an outline that touches the image's edge.
    contours = find_contours(np.pad(own.mask, 1), 0.5)
    outlines = [((line - 1) * own.spacing)[:, ::-1] for line in contours]
    low, high = np.nanpercentile(own.image, [0.5, 99.5]).tolist()
    inside = own.image[own.mask].astype(float)
    mean, sd = float(np.nanmean(inside)), float(np.nanstd(inside))
    return RegionView(region, own.image, own.spacing, (low, high), outlines, len(inside), mean, sd)
