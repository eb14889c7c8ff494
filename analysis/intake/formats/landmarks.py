"""Readers of points without faces. Slicer's are put in RAS, and 2-D points get z = 0."""

import csv
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from analysis.data.shapes import NO_FACES, Mesh
from analysis.errors import CUT_OFF, InputError
from analysis.intake.limits import MOST_VERTICES, check_count

_LPS_TO_RAS = (-1, -1, 1)


def points(coordinates: Any) -> Mesh:
    array = np.array(coordinates, np.float32)
    if array.ndim != 2 or array.shape[1] not in (2, 3) or len(array) < 3:
        raise InputError("holds fewer than three points of two or three coordinates")
    check_count(len(array), MOST_VERTICES, "points")
    return Mesh(np.pad(array, ((0, 0), (0, 3 - array.shape[1]))), NO_FACES)


def read_particles(path: Path) -> Mesh:
    return points(np.loadtxt(path, ndmin=2))


def read_fcsv(path: Path) -> Mesh:
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    rows = csv.reader(line for line in lines if line.strip() and not line.startswith("#"))
    is_lps = any(re.match(r"#\s*CoordinateSystem\s*=\s*(1|LPS)", line) for line in lines)
    return points(np.array([row[1:4] for row in rows], float) * (_LPS_TO_RAS if is_lps else 1))


def read_markups(path: Path) -> Mesh:
    coordinates = []
    for markup in json.loads(path.read_bytes())["markups"]:
        flip = _LPS_TO_RAS if markup.get("coordinateSystem", "LPS") == "LPS" else 1
        for point in markup["controlPoints"]:
            if point.get("positionStatus", "defined") != "defined":
                raise InputError(f"has a landmark that was not placed, {point.get('label')}")
            coordinates.append(np.multiply(point["position"], flip))
    return points(coordinates)


def read_tps(path: Path) -> Mesh | dict[str, Mesh]:
    """Each specimen's landmarks, scaled. Its curves are not read, as they need not correspond."""
    _, *records = re.split(
        r"(?im)^\s*LM3?\s*=\s*(\d+)", path.read_text("utf-8-sig", errors="replace")
    )
    specimens = {}
    for number, (count, record) in enumerate(zip(records[::2], records[1::2], strict=True), 1):
        fields = {k.upper(): v.strip() for k, v in re.findall(r"(?m)^\s*(\w+)\s*=(.*)", record)}
        rows = [
            line.split() for line in record.replace(",", ".").strip().splitlines()[: int(count)]
        ]
        if len(rows) < int(count):
            raise InputError(CUT_OFF)
        name = fields.get("ID") or fields.get("IMAGE", "").rpartition(".")[0] or str(number)
        if name in specimens:
            raise InputError(f"has two specimens with the id {name}")
        scale = float(fields.get("SCALE", "1").replace(",", "."))
        specimens[name] = points(np.array(rows, float) * scale)
    if not specimens:
        raise InputError("holds no specimen")
    return specimens if len(specimens) > 1 else specimens.popitem()[1]
