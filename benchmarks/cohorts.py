"""Simulated cohorts of any size, as the files that a user would hold."""

import itertools
import re

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from analysis.demo.ventricles import ring_faces, rings

CONFOUNDERS = ("age", "bsa", "sex")
# Many modes of slowly falling size, and noise at each vertex, so that truncation loses something.
_MODES, _NOISE_MM, _AT_ONCE = 300, 0.1, 200


def cup(count):
    """Half an ellipsoid, open at the top, of about this many vertices; 2,223 is met exactly."""
    levels = max(3, round(22 * np.sqrt(count / 2223)))
    around, up = round((count - 1) / levels), np.linspace(0, np.pi / 2, levels + 1)[1:]
    return rings(np.sin(up), -np.cos(up), -1, around) * (29, 26, 80), ring_faces(levels, around)


def people(count, rng):
    is_case, is_male = np.arange(count) % 4 == 0, rng.random(count) < 0.5
    columns = {
        "subject": [f"sim{number:06d}" for number in range(count)],
        "group": np.where(is_case, "case", "control"),
        "age": rng.normal(58 + 3 * is_case, 8).round(1),
        "sex": np.where(is_male, "male", "female"),
        "bsa": rng.normal(1.75 + 0.2 * is_male, 0.15).round(2),
    }
    return pd.DataFrame(columns)


def ventricles(table, inner, rng):
    """Each subject's endocardium and epicardium (2, n_vertices, 3), in a pose of their own."""
    mean = np.stack([inner, inner * (1.3, 1.33, 1.1)]).astype(np.float32)
    ranks = np.arange(1, _MODES + 1, dtype=np.float32)
    waves = (0.02 * ranks[:, None] ** 0.4 * rng.standard_normal((_MODES, 3))).astype(np.float32)
    heights = np.sin(waves @ mean.reshape(-1, 3).T + ranks[:, None]) * (1.5 / ranks[:, None])
    modes = heights[..., None] * rng.standard_normal((_MODES, 1, 3), np.float32)
    sizes = (table["bsa"] / 1.85) ** 0.4 * (1 + 0.04 * (table["group"] == "case"))
    for start in range(0, len(table), _AT_ONCE):
        size = sizes[start : start + _AT_ONCE].to_numpy()[:, None, None]
        shapes = np.tensordot(rng.standard_normal((len(size), _MODES), np.float32), modes, 1)
        shapes += mean.reshape(-1, 3) + _NOISE_MM * rng.standard_normal(shapes.shape, np.float32)
        poses = Rotation.from_rotvec(rng.normal(0, 0.2, (len(size), 3))).as_matrix() * size
        yield from (shapes @ poses + rng.normal(0, 15, (len(size), 1, 3))).reshape(-1, *mean.shape)


def write_ply(path, vertices, faces):
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    lists = np.insert(faces.astype("<i4").view(np.uint8), 0, 3, axis=1)
    path.write_bytes(header.encode() + vertices.astype("<f4").tobytes() + lists.tobytes())


def write_ventricles(folder, subjects, vertices, seed=2027):
    """Two PLY files a subject, with `vertices` between them, and a table. Returns the folder."""
    rng = np.random.default_rng(seed)
    table, (inner, faces) = people(subjects, rng), cup(vertices // 2)
    folder.mkdir(parents=True)
    table.to_csv(folder / "subjects.csv", index=False)
    for subject, both in zip(table["subject"], ventricles(table, inner, rng), strict=True):
        for name, own in zip(("lv_endo", "lv_epi"), both, strict=True):
            write_ply(folder / f"{subject}_{name}.ply", own, faces)
    return folder


def write_label_maps(folder, subjects, seed=2027):
    """A short-axis stack a subject, labelled as ACDC's are, and a table. Returns the folder."""
    from tests.organs import heart_stack, save_nifti

    rng = np.random.default_rng(seed)
    table = people(subjects, rng)
    for subject in table["subject"]:
        stack = heart_stack(rng.uniform(0.8, 1.05), rng.uniform(0, 360))
        save_nifti(folder / f"{subject}.nii.gz", *stack)
    table.to_csv(folder / "subjects.csv", index=False)
    return folder


def write_demos(simulate, folder, subjects):
    """As many subjects as wanted, from a demo's simulator under other seeds than its own."""
    tables = []
    for seed in itertools.count(2027):
        cohort = simulate(seed)
        table = cohort.table.head(subjects - sum(map(len, tables)))
        if table.empty:
            pd.concat(tables).to_csv(folder / "subjects.csv", index=False)
            return folder
        for name, content in cohort.files():
            if not (own := re.search(r"sim\d+", name)) or own[0] in set(table["subject"]):
                path = folder / name.replace("sim", f"sim{seed}")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        tables.append(table.assign(subject=table["subject"].str.replace("sim", f"sim{seed}")))
