import re
import zipfile

import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cohortshape as cs
from analysis.report.meshes import ply_bytes, vtp_bytes
from tests.cohorts import EGG, FACES, read_mesh, reasons, volume_ml, write_blobs, write_mesh

FORMATS = [
    ("ply", {"binary": True}),
    ("ply", {"binary": False}),
    ("vtk", {"binary": True, "version": 42}),
    ("vtk", {"binary": False, "version": 42}),
    ("VTK", {"binary": True, "version": 51}),
    ("vtk", {"binary": False, "version": 51}),
    ("vtp", {"binary": True}),
    ("vtp", {"binary": False}),
    ("off", {}),
]


@pytest.mark.parametrize(("suffix", "options"), [*FORMATS, ("obj", {})])
def test_every_format_keeps_coincident_and_unused_vertices_in_order(tmp_path, suffix, options):
    vertices = np.concatenate([EGG, EGG[:1], [[1, 2, 3]]])
    mesh = read_mesh(write_mesh(tmp_path / f"é 1.{suffix}", vertices, **options))
    assert mesh.vertices == pytest.approx(vertices, abs=1e-3)
    assert (mesh.faces == FACES).all()


def test_obj_with_normals_uvs_groups_materials_and_quads_stays_one_surface(tmp_path):
    corners = "".join(f"v {x} {y} {z}\n" for x in (0, 10) for y in (0, 10) for z in (0, 10))
    quads = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]
    faces = "".join(
        f"g side{n}\nusemtl m{n}\nvn 0 0 {n}\nvt 0 {n}\nf "
        + " ".join(f"{c}/{n}/{n}" for c in quad)
        + "\n"
        for n, quad in enumerate(quads, 1)
    )
    (tmp_path / "cube1.obj").write_text(f"mtllib cube.mtl\n{corners}{faces}")
    study = cs.read_study(tmp_path / "cube1.obj")
    assert study.shapes[0].vertices.shape == (1, 8, 3)
    assert cs.measure(study).iloc[0].tolist() == pytest.approx([1, 6])


@pytest.mark.parametrize(("suffix", "options"), FORMATS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(share=st.floats(0, 0.97))
def test_a_cut_off_file_is_never_read_as_a_mesh(tmp_path, suffix, options, share):
    path = write_mesh(tmp_path / f"cut.{suffix}", EGG, **options)
    whole = path.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(cs.InputError):
        read_mesh(path)


def test_bad_meshes_are_named_and_the_rest_import(tmp_path):
    vertices, _ = write_blobs(tmp_path)
    (tmp_path / "s1.ply").write_bytes(b"")
    (tmp_path / "s2.ply").write_bytes((tmp_path / "s2.ply").read_bytes()[:900])
    write_mesh(tmp_path / "s3.ply", np.where(np.arange(len(EGG))[:, None] == 5, np.nan, EGG))
    write_mesh(tmp_path / "s4.ply", np.concatenate([EGG, EGG[:2]]))
    write_mesh(tmp_path / "s5.ply", vertices[4] * (-1, 1, 1))
    write_mesh(tmp_path / "s6.ply", vertices[5] / 1000)
    order = np.random.default_rng(0).permutation(len(EGG))
    write_mesh(tmp_path / "s7.ply", vertices[6][order])
    write_mesh(tmp_path / "s8.ply", vertices[7][order], np.argsort(order)[FACES])
    write_mesh(tmp_path / "s9.ply", vertices[8] + 150 * (np.arange(len(EGG))[:, None] == 9))
    (tmp_path / "s10.ply").unlink()
    write_mesh(tmp_path / "s10.vtk", EGG, [])
    study = cs.read_study(tmp_path)
    causes = [
        "is empty",
        "cut off",
        "NaN",
        None,
        "mirror",
        "usual size",
        "another order",
        None,
        "far off",
        "no faces",
    ]
    for number, cause in enumerate(causes, 1):
        if cause:
            assert f"s{number}." in reasons(study)[f"s{number}"]
            assert cause in reasons(study)[f"s{number}"]
    assert study.subjects == tuple(f"s{number}" for number in (4, 8, *range(11, 25)))
    # The two with other triangles are registered to the rest, which stay as they were.
    assert re.search(
        r"Registered to the others' mean.*s4\.ply and .*s8\.ply", " ".join(study.notes)
    )
    assert study.shapes[0].of(("s8",))[0] == pytest.approx(vertices[7])
    assert study.shapes[0].of(("s11",))[0] == pytest.approx(vertices[10])
    assert "s5" in cs.read_study(tmp_path, spec=cs.ImportSpec(keep=("s5",))).subjects


def test_faces_in_another_order_or_winding_still_correspond(tmp_path):
    vertices, _ = write_blobs(tmp_path)
    write_mesh(tmp_path / "s1.ply", vertices[0], FACES[::-1, ::-1])
    assert cs.measure(cs.read_study(tmp_path)).iloc[0, 0] == pytest.approx(volume_ml(vertices[0]))


def test_a_zip_with_litter_equals_its_folder(tmp_path):
    write_blobs(tmp_path / "cohort")
    with zipfile.ZipFile(tmp_path / "cohort.zip", "w") as archive:
        for file in (tmp_path / "cohort").iterdir():
            archive.write(file, f"my cohort/{file.name}")
        for name in (
            ".DS_Store",
            "__MACOSX/my cohort/._s1.ply",
            "my cohort/Thumbs.db",
            "README.txt",
            "../../escape.dat",
        ):
            archive.writestr(name, "Nothing, really\nto see, here\n")
    study = cs.read_study(tmp_path / "cohort.zip")
    assert study.version == cs.read_study(tmp_path / "cohort").version
    assert not study.excluded
    assert not list(tmp_path.parent.rglob("escape.dat"))


def test_a_cut_off_zip_and_a_folder_without_meshes_are_refused_by_name(tmp_path):
    (tmp_path / "hearts.zip").write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(cs.InputError, match=r"hearts\.zip can't be unpacked"):
        cs.read_study(tmp_path)
    (tmp_path / "hearts.zip").rename(tmp_path / "hearts.docx")
    with pytest.raises(cs.InputError, match=r"only .*hearts\.docx"):
        cs.read_study(tmp_path)


REAL_SURFACES = {
    "LA_01_v42_ascii.vtk": (17268, 34532),
    "bivme_epi_v51_ascii.vtk": (2502, 4864),
    "bivme_epi_v51_binary.vtk": (2502, 4864),
    "bivme_epi.obj": (2502, 4864),
    "gorilla_v42_binary.vtk": (56262, 112548),
    "cactus_ascii.ply": (5261, 10518),
    "aorta-surface.vtp": (6468, 12932),
    "aorta-surface.stl": (6468, 12932),
    "ballA.off": (1900, 3796),
    "cube_ascii.stl": (8, 12),
    "lh.tinysurface": (5, 3),
    "pial_left.gii.gz": (10242, 20480),
    **{f"LA_0{number}_groomed_world.particles": (128, 0) for number in range(1, 5)},
    "Gorilla_template_LM1.fcsv": (41, 0),
    "Gorilla_template_LM1.json": (41, 0),
    "gorUSNM174715_LM1.mrk.json": (41, 0),
}


@pytest.fixture
def formats(shared):
    return shared / "data" / "formats"


@pytest.mark.parametrize("name", REAL_SURFACES)
def test_files_that_real_tools_wrote(formats, name):
    mesh = read_mesh(formats / name)
    assert (len(mesh.vertices), len(mesh.faces)) == REAL_SURFACES[name]


def test_a_grid_of_tetrahedra_gives_its_surface(formats):
    one, other = (
        read_mesh(formats / name) for name in ("tetraMesh.vtu", "tetraMesh_v20_ascii.vtk")
    )
    assert len(one.vertices) == 55
    assert trimesh.Trimesh(one.vertices, one.faces).is_watertight
    assert volume_ml(one.vertices, one.faces) == pytest.approx(
        volume_ml(other.vertices, other.faces), rel=1e-4
    )


def test_slicers_files_in_ras_and_lps_are_in_one_frame(formats):
    ras, lps = (
        read_mesh(formats / f"Gorilla_template_LM1.{suffix}") for suffix in ("fcsv", "json")
    )
    assert ras.vertices == pytest.approx(lps.vertices)


def test_real_label_maps_and_a_file_of_many_specimens(formats):
    segments = read_mesh(formats / "Segmentation.seg.nrrd")
    assert (len(segments.masks), segments.label_names[1], segments.masks[1].grid) == (
        7,
        "ribs",
        (128, 128, 34),
    )
    lungs = cs.read_study(formats / "CT_3D_lung_fixed_mask.mha", labels={1: "lung"})
    assert lungs.structures == ("lung_left", "lung_right")
    trilobites = cs.read_study(formats / "data_landmark_trilobite_cephala.tps")
    assert trilobites.shapes[0].vertices.shape[1:] == (16, 3)
    assert len({*trilobites.subjects, *reasons(trilobites)}) == 300


@pytest.mark.parametrize("name", ["aorta-centerline.vtp", "CTChest4.nrrd", "MR_small.dcm"])
def test_a_real_file_that_is_no_shape_is_refused_by_name(formats, name):
    with pytest.raises(cs.InputError, match=name):
        cs.read_study(formats / name)


@pytest.mark.parametrize("suffix", ["vtp", "ply"])
def test_files_tagged_ras_and_lps_land_in_one_space(tmp_path, suffix):
    write = vtp_bytes if suffix == "vtp" else ply_bytes
    for name, space, flips in (("s1", "LPS", 1), ("s2", "RAS", (-1, -1, 1))):
        content = write({"egg": ((EGG + 9) * flips, FACES)}, {}, space)
        (tmp_path / f"{name}.{suffix}").write_bytes(content)
    study = cs.read_study(tmp_path)
    assert study.shapes[0].vertices == pytest.approx(np.stack([EGG + 9] * 2), abs=1e-4)
    assert any("Turned 1 file to LPS" in note for note in study.notes)
