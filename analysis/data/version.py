"""Which code computes a result."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def code_version() -> str:
    """Of this library, and of those whose upgrade could change a number."""
    libraries = ("numpy", "scipy", "scikit-learn", "scikit-image", "pandas", "libigl")
    digest = hashlib.sha256(repr([sys.version_info[:2], *map(version, libraries)]).encode())
    for source in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
