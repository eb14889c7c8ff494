from dataclasses import replace

import numpy as np
import pytest
import trimesh
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOGeometry import vtkSTLReader
from vtkmodules.vtkIOPLY import vtkPLYReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

import cohortshape as cs
from analysis.errors import InputError
from analysis.report.exports.mesh import mesh_bytes
from tests.cohorts import FACES, blob_study

READERS = {"vtp": vtkXMLPolyDataReader, "ply": vtkPLYReader, "stl": vtkSTLReader}


@pytest.fixture
def through_vtk(tmp_path):
    def read(picture, key, position, format, phase=None, **options):
        path = tmp_path / f"shape.{format}"
        path.write_bytes(mesh_bytes(picture, key, position, phase, format, **options))
        reader = READERS[format]()
        reader.SetFileName(str(path))
        reader.Update()
        return reader

    return read


def points_of(reader):
    return vtk_to_numpy(reader.GetOutput().GetPoints().GetData())


def array_of(reader, name):
    return vtk_to_numpy(reader.GetOutput().GetPointData().GetArray(name))


@pytest.mark.parametrize("format", READERS)
def test_a_step_reads_back_with_the_same_triangles(picture, through_vtk, format):
    reader = through_vtk(picture, "mode", -1.5, format)
    faces = vtk_to_numpy(reader.GetOutput().GetPolys().GetConnectivityArray()).reshape(-1, 3)
    expected = (picture.mean - 1.5 * picture.deformations["mode"].step).astype(np.float32)
    assert np.array_equal(points_of(reader)[faces], expected[FACES])


def test_values_say_how_far_each_vertex_moved(picture, through_vtk, tmp_path):
    vtp = through_vtk(picture, "mode", -2, "vtp")
    moved = points_of(vtp) - points_of(through_vtk(picture, None, 0, "vtp"))
    expected = {
        "outward_mm": (moved * picture.normals).sum(axis=1),
        "moved_mm": np.linalg.norm(moved, axis=1),
    }
    assert vtp.GetOutput().GetPointData().GetScalars().GetName() == "outward_mm"
    through_vtk(picture, "mode", -2, "ply")
    ply = trimesh.load(tmp_path / "shape.ply", process=False).metadata["_ply_raw"]["vertex"]["data"]
    for name, values in expected.items():
        assert array_of(vtp, name) == pytest.approx(values, abs=1e-4)
        assert np.array_equal(ply[name], array_of(vtp, name))


def test_ply_has_the_viewers_colours(picture, through_vtk):
    colours = array_of(through_vtk(picture, "mode", 3, "ply"), "RGB")
    outwards = picture.signed_mm(picture.deformations["mode"].step)
    assert colours[outwards.argmax()].tolist() == pytest.approx([0xB5, 0x20, 0x2F], abs=8)
    assert (array_of(through_vtk(picture, None, 0, "ply"), "RGB") == [0xEF, 0xEC, 0xE7]).all()


def test_each_format_names_its_frame_where_slicer_looks(picture, through_vtk):
    vtp, ply, stl = (through_vtk(picture, "mode", 1, format) for format in READERS)
    assert vtp.GetOutput().GetFieldData().GetAbstractArray("SPACE").GetValue(0) == "LPS"
    assert ply.GetComments().GetValue(0) == "SPACE=LPS"
    assert "SPACE=LPS" in stl.GetHeader()


def test_shapes_from_label_maps_are_turned_into_lps():
    as_given, from_masks = (
        cs.run(study, cs.ModeSpec("group")).picture.mean
        for study in (blob_study(), replace(blob_study(), masks=object()))
    )
    assert from_masks == pytest.approx(as_given * (-1, -1, 1), abs=1e-3)


def test_a_phase_is_exported_alone(picture, through_vtk):
    whole = picture.surfaces[0]
    later = replace(whole, phase="ES", start=whole.stop, stop=2 * whole.stop)
    mode = picture.deformations["mode"]
    both = replace(
        picture,
        surfaces=(replace(whole, phase="ED"), later),
        mean=np.concatenate([picture.mean, picture.mean / 2]),
        normals=np.tile(picture.normals, (2, 1)),
        deformations={"mode": replace(mode, step=np.tile(mode.step, (2, 1)))},
    )
    found = points_of(through_vtk(both, "mode", 1, "ply", "es"))
    assert found == pytest.approx(picture.mean / 2 + mode.step, abs=1e-5)


def test_landmarks_are_points(landmarks, through_vtk):
    for format in ("vtp", "ply"):
        found = points_of(through_vtk(landmarks, None, 0, format))
        assert np.array_equal(found, landmarks.mean.astype(np.float32))
    with pytest.raises(InputError, match="STL holds only triangles"):
        mesh_bytes(landmarks, "mode", 1, None, "stl")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("mode", 3.5), "from -3 to 3"),
        (("mode", np.nan), "from -3 to 3"),
        (("pc99", 1), "no deformation called"),
        (("mode", 1, "ES"), "no phase called"),
        (("mode", 1, None, "obj"), "vtp, ply and stl"),
    ],
)
def test_what_is_not_there_is_refused(picture, arguments, message):
    with pytest.raises(InputError, match=message):
        mesh_bytes(picture, *arguments)
