"""Check that every dependency has wheels for Windows and macOS: python -m benchmarks.wheels

pip resolves for each platform and installs nothing. Further requirements can be given as arguments.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

REQUIREMENTS = Path(__file__).parent.parent / "requirements.txt"
# pip judges markers by the machine that it runs on, so what only Windows needs is named here.
PLATFORMS = {
    "win_amd64": ["colorama", "tzdata"],
    "macosx_14_0_arm64": [],
    "macosx_14_0_x86_64": [],
}
PYTHONS = ("3.11", "3.12", "3.13")


def resolve(platform, python, further):
    """Whether it resolves, and what pip said."""
    with TemporaryDirectory() as target:
        options = f"--dry-run --quiet --only-binary=:all: --report=- --python-version={python}"
        command = [sys.executable, "-m", "pip", "install", *options.split(), f"--target={target}"]
        done = subprocess.run(
            [*command, f"--platform={platform}", f"--requirement={REQUIREMENTS}", *further],
            capture_output=True,
        )
    if done.returncode:
        return False, " ".join(re.findall("ERROR: (.*)", done.stderr.decode(errors="replace"))[-1:])
    return True, f"{len(json.loads(done.stdout)['install'])} packages, all as wheels"


def main():
    outcomes = []
    for platform, needs in PLATFORMS.items():
        for python in PYTHONS:
            resolves, said = resolve(platform, python, [*needs, *sys.argv[1:]])
            print(f"{platform:<20} Python {python}  {said}", flush=True)
            outcomes.append(resolves)
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
