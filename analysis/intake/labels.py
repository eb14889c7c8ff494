"""The names of a file's numbered labels."""

import json
from pathlib import Path

from analysis.errors import InputError


def read_labels(path: Path) -> dict[int, str]:
    try:
        return {int(number): str(name) for number, name in json.loads(path.read_bytes()).items()}
    except (ValueError, AttributeError) as problem:
        raise InputError(
            f'{path} must be JSON that names each number, as in {{"1": "lv_endo", "2": "lv_epi"}}.'
        ) from problem
