"""One small, valid file for each way that a reader can take."""

import gzip
import json
import os
import zipfile
import zlib
from tempfile import TemporaryDirectory

import nibabel
import nrrd
import numpy as np
import pydicom
import trimesh
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLUnstructuredGridWriter

import cohortshape as cs
from tests.cohorts import blob_study, blobs, write_mesh
from tests.organs import save_nifti

_BALL = trimesh.creation.icosphere(1)
POINTS = (np.array(_BALL.vertices) * (20, 26, 35)).astype(np.float32)
TRIANGLES = np.array(_BALL.faces, np.int32)
LABELS = np.zeros((12, 10, 8), np.uint8)
LABELS[2:9, 2:8, 1:6], LABELS[4:7, 4:6, 2:5] = 1, 2
AFFINE = np.diag([1.5, 1.5, 4, 1])
META_HEADER = (
    "ObjectType = Image\nNDims = 3\nDimSize = {}\nElementSpacing = 1.5 1.5 4\n"
    "CompressedData = {}\nElementType = MET_UCHAR\nElementDataFile = {}\n"
)


def write_samples(folder):
    """The files' paths. The data of the two detached headers lie beside them."""
    folder.mkdir(parents=True, exist_ok=True)
    for write in (_surfaces, _volumes, _landmarks, _tables, _images, _exported_study):
        write(folder)
    with zipfile.ZipFile(folder / "cohort.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("binary.ply", "table.csv"):
            archive.writestr(
                zipfile.ZipInfo(name), (folder / name).read_bytes(), archive.compression
            )
    return sorted(path for path in folder.iterdir() if path.suffix != ".raw")


def _surfaces(folder):
    for suffix in ("ply", "vtk", "vtp"):
        write_mesh(folder / f"binary.{suffix}", POINTS, TRIANGLES)
        write_mesh(folder / f"text.{suffix}", POINTS, TRIANGLES, binary=False)
    write_mesh(folder / "binary-old.vtk", POINTS, TRIANGLES, version=42)
    write_mesh(folder / "text-old.vtk", POINTS, TRIANGLES, version=42, binary=False)
    for name in ("text.obj", "text.off", "binary.stl"):
        write_mesh(folder / name, POINTS, TRIANGLES)
    trimesh.Trimesh(POINTS, TRIANGLES).export(folder / "text.stl", "stl_ascii")
    reader, grid, writer = vtkXMLPolyDataReader(), vtkAppendFilter(), vtkXMLUnstructuredGridWriter()
    reader.SetFileName(os.fsencode(folder / "binary.vtp"))
    grid.SetInputConnection(reader.GetOutputPort())
    writer.SetInputConnection(grid.GetOutputPort())
    writer.SetFileName(os.fsencode(folder / "binary.vtu"))
    writer.Write()
    parts = {"pointset": POINTS, "triangle": TRIANGLES}
    arrays = [nibabel.gifti.GiftiDataArray(array, intent) for intent, array in parts.items()]
    surface = nibabel.GiftiImage(darrays=arrays).to_bytes()
    (folder / "surface.gii").write_bytes(surface)
    (folder / "surface.gii.gz").write_bytes(gzip.compress(surface, mtime=0))
    nibabel.freesurfer.write_geometry(folder / "lh.pial", POINTS, TRIANGLES, "simulated")


def _volumes(folder):
    save_nifti(folder / "labels.nii", LABELS, AFFINE)
    save_nifti(folder / "labels.nii.gz", LABELS, AFFINE)
    nibabel.save(nibabel.MGHImage(LABELS, AFFINE), folder / "labels.mgz")
    space = {"space": "left-posterior-superior", "space directions": AFFINE[:3, :3]}
    for name in ("raw.nrrd", "gzip.nrrd", "bzip2.nrrd", "raw.nhdr"):
        nrrd.write(str(folder / name), LABELS, space | {"encoding": name.partition(".")[0]})
    voxels = LABELS.tobytes("F")
    for name, data in (("raw.mha", voxels), ("zlib.mha", zlib.compress(voxels))):
        header = META_HEADER.format("12 10 8", data != voxels, "LOCAL")
        (folder / name).write_bytes(header.encode() + data)
    (folder / "voxels.raw").write_bytes(voxels)
    (folder / "raw.mhd").write_bytes(META_HEADER.format("12 10 8", False, "voxels.raw").encode())


def _landmarks(folder):
    points = POINTS[:9].astype(float).round(2).tolist()
    lines = "".join(f"{x} {y} {z}\n" for x, y, z in points)
    rows = "".join(f"{n},{x},{y},{z},0,0,0,1,1,1,0,F,,\n" for n, (x, y, z) in enumerate(points))
    markups = {"markups": [{"controlPoints": [{"position": point} for point in points]}]}
    header = ",".join(f"{axis}{n}" for n in range(9) for axis in "xyz")
    texts = {
        "points.particles": lines,
        "points.fcsv": f"# Markups fiducial file version = 4.11\n# CoordinateSystem = LPS\n{rows}",
        "points.mrk.json": json.dumps(markups),
        "points.tps": "".join(f"LM3=9\n{lines}ID=s{n}\nSCALE=0.5\n" for n in range(3)),
        "points.csv": f"id,{header}\n"
        + "".join(f"s{n},{','.join(lines.split())}\n" for n in range(4)),
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())


def _tables(folder):
    table = blobs(12)[1]
    table.to_csv(folder / "table.csv", index=False)
    table.to_csv(folder / "table.tsv", sep="\t", decimal=",", encoding="utf-16", index=False)
    table.to_excel(folder / "table.xlsx", index=False)
    (folder / "table.csv.gz").write_bytes(
        gzip.compress((folder / "table.csv").read_bytes(), mtime=0)
    )


def _images(folder):
    grey = np.random.default_rng(0).integers(0, 900, LABELS.shape, np.int16)
    nibabel.save(nibabel.Nifti1Image(grey, AFFINE), folder / "image.nii.gz")
    nrrd.write(str(folder / "image.nrrd"), grey, {"spacings": [1.5, 1.5, 4]})
    file = pydicom.Dataset()
    file.SOPClassUID, file.SOPInstanceUID = pydicom.uid.MRImageStorage, "1.2.3"
    file.set_pixel_data(grey[..., 0].copy(), "MONOCHROME2", 16, generate_instance_uid=False)
    file.PixelSpacing, file.ImagePositionPatient = [1.5, 1], [-30, 12, 17]
    file.save_as(folder / "image.dcm", enforce_file_format=True)


def _exported_study(folder):
    with TemporaryDirectory() as scratch:
        cs.Workspace(scratch).save(blob_study(4), "a")
        cs.Workspace(scratch).export("a", folder / "study.cohortshape")
