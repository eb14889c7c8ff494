"""Writing surfaces as VTP, which ParaView and Slicer open."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from analysis.data.arrays import Floats, Ints


def write_parts(
    path: Path,
    parts: Mapping[str, tuple[Floats, Ints]],
    point_values: Mapping[str, Floats] | None = None,
) -> None:
    """Write named surfaces as one mesh, labelled in the way that an import reads back."""
    vertices, faces = zip(*parts.values(), strict=True)
    starts = np.cumsum([0, *map(len, vertices)])[:-1]
    corners = np.concatenate([own + start for own, start in zip(faces, starts, strict=True)])
    mesh, points, triangles = vtkPolyData(), vtkPoints(), vtkCellArray()
    points.SetData(_array("Points", np.concatenate(vertices).astype(np.float32)))
    triangles.SetData(3, _array("connectivity", corners.ravel().astype(np.int32)))
    mesh.SetPoints(points)
    mesh.SetPolys(triangles)
    if not corners.size:
        # ParaView draws a point only if it is a cell.
        dots = vtkCellArray()
        dots.SetData(
            1, _array("connectivity", np.arange(points.GetNumberOfPoints(), dtype=np.int32))
        )
        mesh.SetVerts(dots)
    labels = np.repeat(
        np.arange(1, len(parts) + 1, dtype=np.int32),
        list(map(len, faces if corners.size else vertices)),
    )
    (mesh.GetCellData() if corners.size else mesh.GetPointData()).AddArray(_array("part", labels))
    mesh.GetFieldData().AddArray(_texts("part_names", list(parts)))
    for name, values in (point_values or {}).items():
        mesh.GetPointData().AddArray(_array(name, values))
    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(mesh)
    writer.SetCompressionLevel(1)
    # VTK only logs a failed write; Python raises.
    writer.WriteToOutputStringOn()
    writer.Write()
    path.write_text(writer.GetOutputString(), encoding="utf-8", newline="")


def _array(name: str, values: Any) -> Any:
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    return array


def _texts(name: str, texts: Sequence[str]) -> vtkStringArray:
    array = vtkStringArray()
    array.SetName(name)
    for text in texts:
        array.InsertNextValue(text)
    return array
