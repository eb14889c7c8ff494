import os
import random
import re
import subprocess
import sys
import tracemalloc
import zipfile
from collections import Counter
from functools import partial

import numpy as np
import pytest

import cohortshape as cs
from analysis.intake import isolation
from analysis.intake.formats import READERS, read_shapes, reader_for
from analysis.intake.sources import list_files
from analysis.methods.geometry.triangles import face_vectors, lengths, subdivided
from tests.cohorts import EGG, FACES, reasons, write_blobs
from tests.trouble.claims import write_claims
from tests.trouble.inputs import contents, trials
from tests.trouble.samples import write_samples
from tests.trouble.specs import every_spec, import_trial, spec_trial


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return {path.name: path for path in write_samples(tmp_path_factory.mktemp("é œ"))}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_reader_refuses_a_damaged_file_by_name_or_reads_it_rightly(samples):
    assert set(map(reader_for, samples.values())) >= set(READERS.values())
    for name, path in samples.items():
        assert sum(Counter(trials(path, random.Random(name), 12)).values()) == 12


def test_a_small_file_that_claims_billions_is_refused_in_little_memory(tmp_path):
    for path in write_claims(tmp_path):
        # NumPy only reserves the room that this header asks for, but tracemalloc would count it.
        if path.name != "lh.pial" and path.suffix != ".csv":
            tracemalloc.start()
        try:
            with pytest.raises(cs.InputError, match=re.escape(path.name)):
                contents(path)
            assert tracemalloc.get_traced_memory()[1] < 100e6, path.name
        finally:
            tracemalloc.stop()


def test_every_spec_takes_any_settings_or_refuses_them(tmp_path):
    rng = random.Random(0)
    for kind in every_spec():
        assert {spec_trial(kind, rng) for _ in range(400)} == {"accepted", "refused"}
    write_blobs(tmp_path / "cohort", 4)
    assert {import_trial(tmp_path / "cohort", rng) for _ in range(25)} == {"accepted", "refused"}


def test_a_crash_in_a_native_reader_leaves_out_that_file_alone(tmp_path):
    write_blobs(tmp_path, 5, "{}.obj")
    with pytest.raises(isolation.StoppedError, match="crashed"):
        isolation.Helper().call(os.abort, isolation.Allowance(1e9, 60))
    # A face of one corner crashes libigl 2.6.
    (tmp_path / "s2.obj").write_bytes(b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1\n")
    study = cs.read_study(tmp_path)
    assert study.subjects == ("s1", "s3", "s4", "s5")
    assert "s2.obj" in reasons(study)["s2"]


def test_a_workbook_with_one_changed_digit_is_refused(samples, tmp_path):
    path = tmp_path / "table.xlsx"
    with zipfile.ZipFile(samples[path.name]) as packed, zipfile.ZipFile(path, "w") as plain:
        for name in packed.namelist():
            plain.writestr(name, packed.read(name))
    assert contents(path) == contents(samples[path.name])
    path.write_bytes(path.read_bytes().replace(b"<v>5", b"<v>9", 1))
    with pytest.raises(cs.InputError, match=r"table\.xlsx is damaged"):
        contents(path)


def test_a_helper_that_runs_away_is_stopped_and_replaced():
    helper, allowance = isolation.Helper(), isolation.Allowance(50e6, 0.1)
    with pytest.raises(isolation.StoppedError, match="far more memory or time"):
        helper.call(partial(sum, range(10**12)), allowance)
    assert helper.call(partial(pow, 2, 5), allowance) == 32


def test_an_edge_with_three_faces_can_be_subdivided():
    vertices = np.vstack([EGG, [[0, 0, 50]]])
    faces = np.vstack([FACES, [[*FACES[0, :2], len(EGG)]]])
    finer = subdivided(*subdivided(vertices, faces))
    areas = lengths(face_vectors(*finer)).reshape(-1, 16).sum(axis=1)
    assert areas == pytest.approx(lengths(face_vectors(vertices, faces)))


@pytest.mark.parametrize("way", ["../{}", "..\\{}", "{outside}/{}", ".{}"])
def test_a_header_reads_no_data_outside_its_folder(samples, tmp_path, way):
    inner = tmp_path / "inner"
    inner.mkdir()
    for header, data in (("raw.mhd", "voxels.raw"), ("raw.nhdr", "raw.raw")):
        for place in (tmp_path / data, inner / f".{data}"):
            place.write_bytes(samples[header].with_name(data).read_bytes())
        named = way.format(data, outside=tmp_path).encode()
        (inner / header).write_bytes(samples[header].read_bytes().replace(data.encode(), named))
        with pytest.raises(cs.InputError, match="outside its own folder"):
            read_shapes(inner / header)
    external = f'ExternalFileName="{way.format("raw.raw", outside=tmp_path)}"'.encode()
    gifti = samples["surface.gii"].read_bytes().replace(b'ExternalFileName=""', external)
    (inner / "a.gii").write_bytes(gifti)
    with pytest.raises(cs.InputError, match="outside its own folder"):
        read_shapes(inner / "a.gii")


def test_no_name_in_an_archive_leaves_its_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("../../cache/a", f"{tmp_path}/b", "d/../../../c"):
            archive.writestr(name, "x")
        link = zipfile.ZipInfo("link")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "../..")
    files = list_files([tmp_path / "a.zip"], tmp_path / "upload" / "unpacked")
    (folder,) = (tmp_path / "upload" / "unpacked").iterdir()
    written = {path for path in tmp_path.rglob("*") if not path.is_dir()} - {tmp_path / "a.zip"}
    assert written == {file.path for file in files}
    assert len(written) == 4
    assert all(path.is_relative_to(folder) and not path.is_symlink() for path in written)


def test_a_folder_that_links_to_itself_is_listed_once(tmp_path):
    write_blobs(tmp_path, 2)
    (tmp_path / "again").symlink_to(tmp_path)
    assert len(list_files([tmp_path], tmp_path)) == 3


def test_accents_survive_where_the_default_encoding_is_not_utf_8(tmp_path):
    folder, script = tmp_path / "Étude du cœur", tmp_path / "script.py"
    table = write_blobs(folder, 10, "é{}.vtp")[1]
    table.assign(subject="é" + table["subject"], größe=table["age"]).to_csv(
        folder / "subjects.csv", index=False
    )
    script.write_bytes(
        b"import sys, warnings\nfrom cohortshape.cli import main\n"
        b"warnings.filterwarnings('error', '', EncodingWarning, 'analysis|cohortshape')\n"
        b"main(['import', sys.argv[1], '--name', '\\xc9'])\n"
        b"main(['modes', '\\xc9', '--outcome', 'group', '--confounders', 'gr\\xf6\\xdfe',"
        b" '--out', sys.argv[1] + ' out'])\n"
    )
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", script, folder],
        env=os.environ | (ascii_only if sys.getfilesystemencoding() == "utf-8" else {}),
        check=True,
    )
    study = cs.Workspace().open("É")
    assert (study.subjects[0], study.table["größe"].count()) == ("és1", 10)
    assert "größe" in (tmp_path / "Étude du cœur out" / "report.html").read_text("utf-8")
