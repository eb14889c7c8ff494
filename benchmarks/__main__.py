"""Every benchmark: python -m benchmarks [PART ...]"""

import argparse
import compileall
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.doors import SIZES, every_feature
from benchmarks.scale import biobank, scaling
from benchmarks.targets import targets

DATA = Path(__file__).parents[2] / "shared" / "data"
# Each is a module of this folder that compares with peers, and what it takes.
PEERS = {
    "procrustes": [],
    "explore": [],
    "lab": [],
    "indices": [],
    "registration": [DATA / "acdc"][: DATA.exists()],
    "organs": [],
    "texture": os.environ.get("PYRADIOMICS_PYTHON", "").splitlines(),
    "radiomics": ["speed"],
}


def against_peers(module, scratch):
    line = [sys.executable, "-m", f"benchmarks.{module}", *PEERS[module]]
    subprocess.run(line, check=True)


PARTS = {
    **{size: partial(every_feature, size) for size in SIZES},
    "targets": targets,
    "scaling": scaling,
    "biobank": biobank,
    **{module: partial(against_peers, module) for module in PEERS},
}
GROUPS = {
    "default": ["paper", "targets", "procrustes"],
    "peers": list(PEERS),
    "all": list(PARTS),
}


def main():
    parser = argparse.ArgumentParser(description=f"Parts: {', '.join([*PARTS, *GROUPS])}.")
    parser.add_argument("parts", nargs="*", default=["default"])
    parts = [part for name in parser.parse_args().parts for part in GROUPS.get(name, [name])]
    if unknown := set(parts) - set(PARTS):
        parser.error(f"There is no part {min(unknown)}. {parser.description}")
    # As an installation does; a checkout may be set to compile its source at every start.
    for package in ("analysis", "cohortshape", "components"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    failed = []
    for part in parts:
        print(f"\n# {part}", flush=True)
        start = time.perf_counter()
        with TemporaryDirectory(prefix="cohortshape-benchmark-") as scratch:
            try:
                PARTS[part](Path(scratch))
            except subprocess.CalledProcessError:
                # One peer that isn't installed shouldn't cost the others' figures.
                failed.append(part)
        print(f"({part} took {time.perf_counter() - start:.0f} s)", flush=True)
    sys.exit(f"These parts failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
