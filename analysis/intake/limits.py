"""The most that an import takes. Each limit is above what a biobank brings."""

import shutil
from pathlib import Path

from analysis.errors import InputError

MOST_FILES = 1_000_000
MOST_UPLOAD_BYTES = MOST_UNPACKED_BYTES = 2 * 10**12
MOST_VOXELS, MOST_FRAMES = 2**31, 10_000
MOST_VOXEL_ELONGATION = 1000
MOST_VERTICES = 20_000_000
MOST_TABLE_BYTES, MOST_COLUMNS, MOST_CELLS = 500_000_000, 100_000, 200_000_000


def check_count(count: int, most: int, noun: str, subject: str = "", remedy: str = "") -> None:
    """Without a subject, the message is worded to follow a file's name."""
    if count > most:
        message = f"has {count:,} {noun}, and the limit is {most:,}"
        raise InputError(f"{subject} {message}. {remedy}" if subject else message)


def check_room(subject: str, size: int, most: int, folder: Path) -> None:
    """Half of the free space is left for the study, and for everybody else."""
    room = min(most, shutil.disk_usage(folder).free // 2)
    if size > room:
        raise InputError(
            f"{subject} takes {size / 1e6:,.0f} MB. The limit is {most / 1e12:g} TB and half of "
            f"the free disk space, so {room / 1e6:,.0f} MB now. Free some space, or import the "
            "folder where it lies."
        )
