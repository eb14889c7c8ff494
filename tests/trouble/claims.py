"""Small files that claim far more than they hold, or more than a limit."""

import bz2
import gzip
import zipfile

import nibabel
import numpy as np
import openpyxl

from tests.trouble.samples import META_HEADER

_NRRD = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: {}\nspacings: 1 1 1\nencoding: {}\n\n"
_PLY = (
    "ply\nformat {} 1.0\nelement vertex 2000000000\nproperty float x\nproperty float y\n"
    "property float z\nend_header\n0 0 0\n"
)


def write_claims(folder):
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        "text.ply": _PLY.format("ascii"),
        "binary.ply": _PLY.format("binary_little_endian"),
        "vertices.off": "OFF\n2000000000 2000000000 0\n0 0 0\n",
        "vertices.vtk": "# vtk DataFile Version 4.2\nx\nASCII\nDATASET POLYDATA\n"
        "POINTS 2000000000 float\n0 0 0\n",
        "triangles.stl": bytes(80) + b"\xff\xff\xff\x7f" + bytes(50),
        "lh.pial": b"\xff\xff\xfex\n\n" + b"\x20\x00\x00\x00" * 2 + bytes(50),
        "points.tps": "LM=2000000000\n1 2\n",
        "inflating.nrrd": _NRRD.format("9 9 9", "bzip2").encode() + bz2.compress(bytes(10**7)),
        "needle.mha": META_HEADER.format("2 2 2", False, "LOCAL").replace(" 4\n", " 1e9\n")
        + "\1" * 8,
        "table.csv": "a," * 150_000 + "\n" + "1," * 150_000,
        "ragged/table.csv": "a," * 90_000 + "\n" + "1,2\n" * 9_000,
    }
    # One size is past the limit; the other is within it, and merely untrue.
    for side in (4000, 1200):
        header = nibabel.Nifti1Header()
        header.set_data_shape((side,) * 3)
        header.set_data_dtype(np.float64)
        volume, sizes = header.binaryblock + bytes(100), f"{side} {side} {side}"
        files |= {
            f"{side}.nii": volume,
            f"{side}.nii.gz": gzip.compress(volume),
            f"{side}.nrrd": _NRRD.format(sizes, "gzip").encode() + gzip.compress(bytes(9)),
            f"{side}.mha": META_HEADER.format(sizes, False, "LOCAL") + "abc",
        }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(folder / "table.xlsx")
    with zipfile.ZipFile(folder / "huge.zip", "w") as archive:
        archive.writestr("s1.ply", "x")
        archive.filelist[0].file_size = 10**13
    return sorted(path for path in folder.rglob("*") if path.is_file())
