"""Writing surfaces as VTP, PLY and STL, which ParaView and Slicer open."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from analysis.data.arrays import Floats, Ints

Parts = Mapping[str, tuple[Floats, Ints]]
Space = Literal["LPS", "RAS"]
_PLY_TYPES = {"<f4": "float", "|u1": "uchar", "<i4": "int"}


def write_parts(path: Path, parts: Parts, point_values: Mapping[str, Floats] | None = None) -> None:
    path.write_bytes(vtp_bytes(parts, point_values))


def vtp_bytes(
    parts: Parts, point_values: Mapping[str, Floats] | None = None, space: Space | None = None
) -> bytes:
    """Named surfaces as one mesh, labelled in the way that an import reads back."""
    vertices, corners, labels = _joined(parts)
    mesh, points, triangles = vtkPolyData(), vtkPoints(), vtkCellArray()
    points.SetData(_array("Points", vertices))
    triangles.SetData(3, _array("connectivity", corners.ravel()))
    mesh.SetPoints(points)
    mesh.SetPolys(triangles)
    if not corners.size:
        # ParaView draws a point only if it is a cell.
        dots = vtkCellArray()
        dots.SetData(
            1, _array("connectivity", np.arange(points.GetNumberOfPoints(), dtype=np.int32))
        )
        mesh.SetVerts(dots)
    (mesh.GetCellData() if corners.size else mesh.GetPointData()).AddArray(_array("part", labels))
    mesh.GetFieldData().AddArray(_texts("part_names", list(parts)))
    if space:
        mesh.GetFieldData().AddArray(_texts("SPACE", [space]))
    for name, values in (point_values or {}).items():
        mesh.GetPointData().AddArray(_array(name, values))
    # ParaView and Slicer colour by the active scalars.
    if scalars := [name for name, values in (point_values or {}).items() if values.ndim == 1]:
        mesh.GetPointData().SetActiveScalars(scalars[0])
    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(mesh)
    writer.SetCompressionLevel(1)
    # VTK only logs a failed write; Python raises.
    writer.WriteToOutputStringOn()
    writer.Write()
    return writer.GetOutputString().encode()


def ply_bytes(parts: Parts, point_values: Mapping[str, Any], space: Space) -> bytes:
    """Binary PLY. Each of the values is one float32 or uint8 a vertex."""
    vertices, corners, labels = _joined(parts)
    columns = {**dict(zip("xyz", vertices.T, strict=True)), **point_values}
    layout = [(name, own.dtype) for name, own in columns.items()]
    points = np.rec.fromarrays(list(columns.values()), layout)
    faces = np.empty(len(corners), [("count", "u1"), ("corners", "<i4", 3), ("part", "<i4")])
    faces["count"], faces["corners"], faces["part"] = 3, corners, labels[: len(corners)]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment SPACE={space}",
        f"element vertex {len(points)}",
        *(f"property {_PLY_TYPES[own.dtype.str]} {name}" for name, own in columns.items()),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "property int part",
        "end_header\n",
    ]
    return "\n".join(header).encode() + points.tobytes() + faces.tobytes()


def stl_bytes(parts: Parts, space: Space) -> bytes:
    """Binary STL, which holds triangles and nothing else."""
    import trimesh

    vertices, corners, _ = _joined(parts)
    content = trimesh.exchange.stl.export_stl(trimesh.Trimesh(vertices, corners, process=False))
    header = f"CohortShape, mm, SPACE={space}".encode().ljust(80, b"\0")
    return header + content[len(header) :]


def _joined(parts: Parts) -> tuple[Floats, Ints, Ints]:
    """All vertices, all faces, and the part's number for each face or else each landmark."""
    vertices, faces = zip(*parts.values(), strict=True)
    starts = np.cumsum([0, *map(len, vertices)])[:-1]
    corners = np.concatenate([own + start for own, start in zip(faces, starts, strict=True)])
    labels = np.repeat(
        np.arange(1, len(parts) + 1, dtype=np.int32),
        list(map(len, faces if corners.size else vertices)),
    )
    return np.concatenate(vertices).astype(np.float32), corners.astype(np.int32), labels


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
