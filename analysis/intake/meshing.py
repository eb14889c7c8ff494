"""The surfaces of a cohort's pending pieces, with a wall's epicardium and each pair's two sides."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from analysis.data.inspection import Place
from analysis.data.masks import Mask
from analysis.data.roles import VENTRICULAR, Role
from analysis.intake.assembly import Assembly
from analysis.intake.parallel import Runner
from analysis.intake.pieces import Piece
from analysis.intake.surfacing import Surface, Treatment, surfaces_of

# Lungs meet at the airways. Kidneys meet only in a horseshoe, and one alone is dented at its hilum.
_WAISTS = {"lung": 0.6, "kidney": 0.25, "parotid": 0.1}
EPICARDIUM = "lv_epi"


@dataclass(frozen=True)
class Made:
    """`guessed` says how a lone organ's side was chosen."""

    piece: Piece
    role: Role
    body: str
    surface: Surface
    guessed: str = ""


def make_surfaces(assembly: Assembly, vertices: int, runner: Runner) -> dict[Place, Made]:
    pieces, roles = _with_epicardium(assembly)
    calls = [
        (
            piece.content,
            Treatment(vertices, _waist(piece), role in VENTRICULAR, role == "lesion"),
        )
        for piece, role in zip(pieces, roles, strict=True)
    ]
    found = list(runner.map("Making surfaces", surfaces_of, calls, 10))
    pairs = defaultdict(list)
    for piece, surfaces in zip(pieces, found, strict=True):
        if len(surfaces) == 2:
            pairs[piece.name.structure].append([s.vertices[:, 0].mean() for s in surfaces])
    made = {}
    for piece, role, surfaces in zip(pieces, roles, found, strict=True):
        subject, name, phase = piece.name
        for surface in surfaces:
            side, guessed = surface.side, ""
            if side == "alone" and isinstance(piece.content, Mask):
                side, guessed = _lone_side(surface, piece.content, pairs[name])
            structure = f"{name.rstrip('sS')}_{side}" if side else name
            body = (
                structure
                if side
                else assembly.structures[name].body
                if name in assembly.structures
                else "heart"
            )
            made[subject, structure, phase] = Made(piece, role, body, surface, guessed)
    return made


def _waist(piece: Piece) -> float:
    return _WAISTS.get(piece.name.structure.lower().removesuffix("s"), 0.0)


def _with_epicardium(assembly: Assembly) -> tuple[list[Piece], list[Role]]:
    """A myocardium's mask is a shell. With its cavity, it is the solid inside the epicardium."""
    role_of = {name: found.role for name, found in assembly.structures.items()}
    cavities = {
        (piece.name.subject, piece.name.phase): piece.content
        for piece in assembly.pending
        if role_of[piece.name.structure] == "lv_endo" and isinstance(piece.content, Mask)
    }
    pieces, roles = [], []
    for piece in assembly.pending:
        role, wall = role_of[piece.name.structure], piece.content
        if role in ("lv_myocardium", "lv_epi") and isinstance(wall, Mask) and cavities:
            cavity = cavities.get((piece.name.subject, piece.name.phase))
            if cavity is None or not cavity.on_grid_of(wall):
                continue
            name = piece.name if role == "lv_epi" else piece.name._replace(structure=EPICARDIUM)
            piece, role = replace(piece, name=name, content=wall.joined(cavity)), "lv_epi"
        pieces.append(piece)
        roles.append(role)
    return pieces, roles


def _lone_side(surface: Surface, mask: Mask, pairs: list[list[float]]) -> tuple[str, str]:
    """The side of an organ without its twin: by the image's middle, unless the image is cropped."""
    x = surface.vertices[:, 0]
    image_width = float(np.abs(mask.affine[0, :3]) @ mask.grid)
    if pairs and image_width < np.median(np.ptp(pairs, axis=1)) + np.ptp(x):
        midline, basis = float(np.median(np.mean(pairs, axis=1))), "the other subjects' midline"
    else:
        midline, basis = mask.affine[0] @ [*(np.array(mask.grid) - 1) / 2, 1], "the image's middle"
    side = "right" if x.mean() > midline else "left"
    return side, f"has no twin; it lies {abs(x.mean() - midline):.0f} mm {side} of {basis}."
