"""One reader a surface format. Each keeps the file's vertex count and order."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

import numpy as np

from analysis.data.arrays import Floats, Ints
from analysis.data.names import words
from analysis.data.shapes import Mesh
from analysis.errors import CUT_OFF, InputError
from analysis.intake.limits import MOST_VERTICES, check_count
from analysis.intake.sources import detached_file

_LABEL_WORDS = {"part", "label", "structure", "region", "surface", "tag", "organ", "tissue"}
_MOST_PARTS = 64


def _mesh(
    vertices: Floats,
    corners: Ints,
    sizes: Ints,
    of_faces: Mapping[str, Any],
    of_vertices: Mapping[str, Any],
    label_names: Mapping[str, list[str]],
) -> Mesh:
    """Build a mesh from polygons, given as their corners end to end, and its data arrays."""
    check_count(len(vertices), MOST_VERTICES, "vertices")
    if not len(sizes):
        raise InputError("has no faces, so it is no surface")
    if corners.min() < 0 or corners.max() >= len(vertices):
        raise InputError("has faces that refer to vertices which it doesn't hold")
    if (sizes == 3).all():
        faces, polygon = corners.reshape(-1, 3), np.arange(len(sizes))
    else:
        fans = np.maximum(sizes - 2, 0)
        polygon = np.repeat(np.arange(len(sizes)), fans)
        first = (np.cumsum(sizes) - sizes)[polygon]
        turn = np.arange(len(polygon)) - (np.cumsum(fans) - fans)[polygon]
        faces = corners[np.column_stack([first, first + turn + 1, first + turn + 2])]
    with np.errstate(over="ignore"):
        arrays = np.array(vertices, np.float32).reshape(-1, 3), np.array(faces, np.int32)
    for name, values in (*of_faces.items(), *of_vertices.items()):
        labels = np.ravel(values)
        labels = labels[polygon] if name in of_faces else np.sort(labels[faces], axis=1)[:, 1]
        distinct, numbers = np.unique(labels, return_inverse=True)
        if not 2 <= len(distinct) <= _MOST_PARTS:
            continue
        if labels.dtype.kind == "U":
            return Mesh(
                *arrays, numbers.astype(np.int32) + 1, dict(enumerate(distinct.tolist(), 1))
            )
        if (distinct == distinct.round()).all():
            names = label_names.get(f"{name}_names", [])
            named = zip(distinct.astype(int).tolist(), names, strict=False)
            return Mesh(*arrays, labels.astype(np.int32), dict(named))
    return Mesh(*arrays)


def _is_label(name: str | None) -> bool:
    return any(
        word.removesuffix("s").removesuffix("id") in _LABEL_WORDS for word in words(name or "")
    )


def _equal_polygons(faces: Any) -> tuple[Ints, Ints]:
    faces = np.empty((0, 3), int) if faces is None else np.asarray(faces)
    return faces.ravel(), np.full(len(faces), faces.shape[-1])


def read_ply(path: Path) -> Mesh:
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as stream:
        loaded = load_ply(stream, fix_texture=False, skip_materials=True)
    vertex, face = (loaded["metadata"]["_ply_raw"].get(name, {}) for name in ("vertex", "face"))
    corners, sizes = _equal_polygons(loaded.get("faces"))
    if len(loaded["vertices"]) < vertex["length"] or len(sizes) < face.get("length", 0):
        raise InputError(CUT_OFF)

    def labels(element: dict[str, Any], count: int) -> dict[str, Any]:
        names = element["properties"] if count and element.get("length") == count else []
        return {name: element["data"][name] for name in names if _is_label(name)}

    of_faces, of_vertices = labels(face, len(sizes)), labels(vertex, len(loaded["vertices"]))
    return _mesh(loaded["vertices"], corners, sizes, of_faces, of_vertices, {})


def read_off(path: Path) -> Mesh:
    from trimesh.exchange.off import load_off

    with path.open("rb") as stream:
        counts = re.search(rb"OFF(?:\s|#.*)+\d+\s+(\d+)", stream.read(10_000))
        stream.seek(0)
        loaded = load_off(stream)
    if counts is None or len(loaded["faces"]) < int(counts[1]):
        raise InputError(CUT_OFF)
    return _plain(loaded["vertices"], loaded["faces"])


def read_obj(path: Path) -> Mesh:
    import igl

    # trimesh and VTK would split vertices wherever normals or texture coordinates differ.
    vertices, faces = igl.read_triangle_mesh(path)
    _, *groups = re.split(rb"(?m)^[go][ \t]+(\S[^\r\n]*)", b"g default\n" + path.read_bytes())
    of_faces = {}
    if len(groups) > 4:
        names = [name.decode(errors="replace").strip() for name in groups[::2]]
        polygons = (re.findall(rb"(?m)^[ \t]*f[ \t]+([^#\r\n]*)", body) for body in groups[1::2])
        counts = [sum(len(polygon.split()) - 2 for polygon in group) for group in polygons]
        of_faces = {"group": np.repeat(names, counts)} if sum(counts) == len(faces) else {}
    return _mesh(vertices, *_equal_polygons(faces), of_faces, {}, {})


def read_legacy_vtk(path: Path) -> Mesh:
    from vtkmodules.vtkIOLegacy import vtkDataSetReader

    reader = vtkDataSetReader()
    reader.ReadAllScalarsOn()
    reader.ReadAllFieldsOn()
    return _read_vtk(reader, path)


def read_vtp(path: Path) -> Mesh:
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    return _read_vtk(vtkXMLPolyDataReader(), path)


def _read_vtk(reader: Any, path: Path) -> Mesh:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow

    # A cut-off file raises nothing and can even give full counts; only VTK's log tells.
    log, usual = vtkStringOutputWindow(), vtkOutputWindow.GetInstance()
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    vtkOutputWindow.SetInstance(log)
    try:
        reader.SetFileName(os.fsencode(path))
        reader.Update()
    finally:
        vtkOutputWindow.SetInstance(usual)
    data = reader.GetOutput()
    if data is None or re.search("(?i)error|premature|cannot read", log.GetOutput()):
        raise InputError(CUT_OFF)
    data = _polygons_of(data)

    def values(array: Any) -> Any:
        if array.IsNumeric():
            return vtk_to_numpy(array)
        return [array.GetValue(index) for index in range(array.GetNumberOfValues())]

    def labels(fields: Any, skipped: int = 0) -> dict[str, Any]:
        arrays = map(fields.GetAbstractArray, range(fields.GetNumberOfArrays()))
        scalars = (array for array in arrays if array.GetNumberOfComponents() == 1)
        return {a.GetName(): values(a)[skipped:] for a in scalars if _is_label(a.GetName())}

    polygons, tag = data.GetPolys(), data.GetFieldData().GetAbstractArray("SPACE")
    mesh = _mesh(
        vtk_to_numpy(data.GetPoints().GetData()),
        vtk_to_numpy(polygons.GetConnectivityArray()),
        np.diff(vtk_to_numpy(polygons.GetOffsetsArray())),
        labels(data.GetCellData(), skipped=data.GetNumberOfVerts() + data.GetNumberOfLines()),
        labels(data.GetPointData()),
        labels(data.GetFieldData()),
    )
    space = next(iter(values(tag)), "") if tag else ""
    return replace(mesh, space=space) if space in ("RAS", "LPS") else mesh


def with_tagged_space(mesh: Mesh, path: Path) -> Mesh:
    """Slicer writes SPACE=RAS or SPACE=LPS into the header or a comment, whatever the format."""
    with path.open("rb") as stream:
        tag = re.search(rb"SPACE=(RAS|LPS)", stream.read(1000))
    return replace(mesh, space=tag[1].decode()) if tag else mesh


def _polygons_of(data: Any) -> Any:
    """The surface of a grid, and triangles for strips, on the same points."""
    if not data.IsA("vtkPolyData"):
        from vtkmodules.vtkFiltersGeometry import vtkGeometryFilter

        if not data.IsA("vtkUnstructuredGrid"):
            raise InputError("holds an image or a regular grid, not a surface")
        surface = vtkGeometryFilter()
        surface.MergingOff()
        surface.SetInputData(data)
        surface.Update()
        data = surface.GetOutput()
    if data.GetNumberOfStrips():
        from vtkmodules.vtkFiltersCore import vtkTriangleFilter

        triangles = vtkTriangleFilter()
        triangles.SetInputData(data)
        triangles.Update()
        data = triangles.GetOutput()
    return data


def read_vtu(path: Path) -> Mesh:
    from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

    return _read_vtk(vtkXMLUnstructuredGridReader(), path)


def read_stl(path: Path) -> Mesh:
    import trimesh

    # STL repeats a vertex for each of its triangles, so here merging is what restores the mesh.
    merged = trimesh.load_mesh(path, file_type="stl")
    if not len(merged.faces):
        raise InputError(CUT_OFF)
    return replace(_plain(merged.vertices, merged.faces), ordered=False)


def read_gifti(path: Path) -> Mesh:
    from nibabel.gifti import GiftiImage
    from nibabel.openers import Opener

    with Opener(path) as stream:
        for _, element in iterparse(stream):
            if name := element.get("ExternalFileName"):
                detached_file(path, name)
    vertices, faces = GiftiImage.from_filename(path).agg_data(("pointset", "triangle"))
    if not len(vertices):
        raise InputError("holds values, not a surface")
    return _plain(vertices, faces)


def read_freesurfer(path: Path) -> Mesh:
    from nibabel.freesurfer import read_geometry

    return _plain(*read_geometry(path)[:2])


def _plain(vertices: Floats, faces: Any) -> Mesh:
    return _mesh(vertices, *_equal_polygons(faces), {}, {}, {})
