"""What a user's files hold: shapes, images with their masks, or only tables of features."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from analysis.data.masks import LabelMap
from analysis.data.progress import Progress
from analysis.errors import InputError, listing
from analysis.intake.formats import reader_for
from analysis.intake.images.finding import ImageReading, read_images
from analysis.intake.reading import Reading, read_all
from analysis.intake.sources import SourceFile


@dataclass(frozen=True)
class Contents:
    shapes: Reading = field(default_factory=Reading)
    images: ImageReading = field(default_factory=ImageReading)

    @property
    def has_images(self) -> bool:
        return bool(self.images.masks.entries and (self.images.images or self.images.problems))

    @property
    def is_flat(self) -> bool:
        """Whether all that was drawn are single slices, which have no shape to compare."""
        return all(
            isinstance(entry.shape, LabelMap)
            and all(1 in mask.size for mask in entry.shape.masks.values())
            for entry in self.shapes.entries.values()
        )


def has_shape_files(files: Sequence[SourceFile]) -> bool:
    return any(reader_for(file.path) for file in files)


def read_contents(
    files: Sequence[SourceFile], progress: Progress, *, has_features: bool, seek_images: bool
) -> Contents:
    """Unless they are sought, images are taken only where their masks give no shapes."""
    if has_features and not has_shape_files(files):
        return Contents()
    found = Contents(read_all(files, progress))
    if seek_images or found.is_flat:
        return Contents(found.shapes, read_images(files, (), found.shapes, progress))
    return found


def read_with_images(
    files: Sequence[SourceFile], images: Sequence[SourceFile], progress: Progress
) -> Contents:
    """The shapes among `files`, and the `images` that the user has pointed out."""
    shapes = read_all(files, progress) if has_shape_files(files) else Reading()
    found = Contents(shapes, read_images(images, files, shapes, progress))
    if not found.images.images and not found.images.problems:
        among = listing((file.name for file in images), 3) or "an empty folder"
        raise InputError(f"There is no image in {among}. NIfTI, NRRD and .dcm slices are read.")
    if not found.has_images:
        cause = next(iter(found.images.masks.problems.values()), "")
        raise InputError(
            f"The images have no masks. {cause}".strip() + " Put x_gt.nii.gz beside x.nii.gz, "
            "or give label maps that are named as the images are."
        )
    return found
