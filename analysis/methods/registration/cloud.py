"""A surface as weighted points with normals, which is what registration matches."""

from dataclasses import dataclass

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.methods.geometry.triangles import (
    face_centres,
    face_vectors,
    lengths,
    subdivided,
    unit,
)

_FEWEST_FACES = 1900


@dataclass(frozen=True)
class Cloud:
    points: Floats
    normals: Floats
    areas: Floats

    @classmethod
    def of(cls, vertices: Floats, faces: Ints) -> "Cloud":
        """A point for each face, of a mesh that is subdivided if it is coarse."""
        while len(faces) < _FEWEST_FACES:
            vertices, faces = subdivided(vertices, faces)
        vectors = face_vectors(vertices, faces)
        return cls(face_centres(vertices, faces), unit(vectors), lengths(vectors) + 1e-30)

    @property
    def centre(self) -> Floats:
        return self.areas @ self.points / self.areas.sum()

    @property
    def radius(self) -> float:
        return float(
            np.sqrt(self.areas @ lengths(self.points - self.centre) ** 2 / self.areas.sum())
        )

    def in_frame(self, centre: Floats, rotation: Floats, radius: float) -> "Cloud":
        points = (self.points - centre) @ rotation / radius
        return Cloud(points, self.normals @ rotation, self.areas / radius**2)

    def thinned(self, count: int) -> "Cloud":
        """About this many points: one for each small cube and each way that the surface faces."""
        cells = np.floor(self.points / (1.45 * np.sqrt(self.areas.sum() / count))).astype(np.int64)
        cells -= cells.min(axis=0)
        # The two sides of a thin part share cubes, and must not be averaged.
        main = np.abs(self.normals).argmax(axis=1)
        facing = 2 * main + (self.normals[np.arange(len(main)), main] > 0)
        keys = np.ravel_multi_index((*cells.T, facing), (*cells.max(axis=0) + 1, 6))
        cluster = np.unique(keys, return_inverse=True)[1]
        areas = np.bincount(cluster, self.areas).astype(float)

        def averaged(values: Floats) -> Floats:
            return np.column_stack([np.bincount(cluster, self.areas * v) / areas for v in values.T])

        return Cloud(averaged(self.points), unit(averaged(self.normals)), areas)


def spread_out(points: Floats, count: int) -> Ints:
    """Farthest-point sampling: any number of the first indices are evenly spread."""
    chosen = [int(lengths(points - points.mean(axis=0)).argmax())]
    nearest = np.full(len(points), np.inf)
    for _ in range(min(count, len(points)) - 1):
        apart = points - points[chosen[-1]]
        nearest = np.minimum(nearest, np.einsum("ij,ij->i", apart, apart))
        chosen.append(int(nearest.argmax()))
    return np.array(chosen)
