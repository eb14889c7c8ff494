"""Small simulated cohorts, and writers for the formats that users hold them in."""

import os

import numpy as np
import pandas as pd
import trimesh
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

import cohortshape as cs
from analysis.intake.formats import read_shapes

_BALL = trimesh.creation.icosphere(2)
FACES = np.array(_BALL.faces)
BALL = np.array(_BALL.vertices)
EGG = BALL * (20, 26, 35) * (1 + 0.15 * BALL[:, 2:] + 0.1 * BALL[:, :1] * BALL[:, 1:2])


def blobs(count=24, seed=0):
    """Shapes that grow with age, and whose cases are longer; and their table."""
    rng = np.random.default_rng(seed)
    is_case = np.arange(count) % 2 == 1
    table = pd.DataFrame(
        {
            "subject": [f"s{number + 1}" for number in range(count)],
            "group": np.where(is_case, "patient", "control"),
            "age": rng.normal(50 + 4 * is_case, 8).round(1),
            "sex": np.where(np.arange(count) % 4 < 2, "F", "M"),
            "height": rng.normal(172, 8, count).round(1),
            "weight": rng.normal(75, 9, count).round(1),
        }
    )
    scales = 1 + 0.03 * rng.standard_normal((count, 3)) + 0.004 * (table[["age"]].to_numpy() - 50)
    scales[:, 2] += 0.1 * is_case
    return EGG * scales[:, None] + rng.normal(0, 0.2, (count, *EGG.shape)), table


def blob_study(count=24, seed=0, **columns):
    vertices, table = blobs(count, seed)
    return cs.Study.from_arrays(vertices, FACES, table.assign(**columns))


def write_blobs(folder, count=24, name="{}.ply"):
    vertices, table = blobs(count)
    for subject, shape in zip(table["subject"], vertices, strict=True):
        write_mesh(folder / name.format(subject), shape)
    table.to_csv(folder / "subjects.csv", index=False)
    return vertices, table


def write_mesh(path, vertices, faces=FACES, *, binary=True, version=51, cells=None, points=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = path.suffix.lower()[1:]
    if kind not in ("vtk", "vtp"):
        mesh = trimesh.Trimesh(vertices, faces, process=False, face_attributes=cells or {})
        options = {"encoding": "binary" if binary else "ascii"} if kind == "ply" else {}
        mesh.export(path, file_type=kind, **options)
        return path
    data, coordinates, polygons = vtkPolyData(), vtkPoints(), vtkCellArray()
    coordinates.SetData(numpy_to_vtk(np.asarray(vertices, np.float32), deep=True))
    for face in faces:
        polygons.InsertNextCell(len(face), list(face))
    data.SetPoints(coordinates)
    data.SetPolys(polygons)
    for fields, arrays in ((data.GetCellData(), cells), (data.GetPointData(), points)):
        for name, values in (arrays or {}).items():
            array = numpy_to_vtk(values, deep=True)
            array.SetName(name)
            fields.AddArray(array)
    if kind == "vtk":
        writer = vtkPolyDataWriter()
        writer.SetFileVersion(version)
        writer.SetFileType(2 if binary else 1)
    else:
        writer = vtkXMLPolyDataWriter()
        writer.SetDataMode(2 if binary else 0)
    writer.SetFileName(os.fsencode(path))
    writer.SetInputData(data)
    writer.Write()
    return path


def read_mesh(path):
    return read_shapes(path)[None]


def volume_ml(vertices, faces=FACES):
    return trimesh.Trimesh(vertices, faces, process=False).volume / 1000


def reasons(study):
    return {exclusion.subject: exclusion.reason for exclusion in study.excluded}
