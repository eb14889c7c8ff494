"""Builds the wheel as one top-level package, so that a user's own analysis.py can't hide ours."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FIRST_PARTY_IMPORT = re.compile(rb"(?m)^(\s*from )(?=(?:app|analysis|components)[. ])")


class NestUnderOnePackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.staging = TemporaryDirectory()
        if version == "editable":
            return
        root = Path(self.root)
        folders = ("cohortshape", "analysis", "components", "assets")
        for file in [root / "app.py", *(f for name in folders for f in (root / name).rglob("*"))]:
            if file.is_dir() or "__pycache__" in file.parts:
                continue
            inside = file.relative_to(root).as_posix().removeprefix("cohortshape/")
            staged = Path(self.staging.name, inside)
            staged.parent.mkdir(parents=True, exist_ok=True)
            content = file.read_bytes()
            is_code = file.suffix == ".py"
            staged.write_bytes(
                FIRST_PARTY_IMPORT.sub(rb"\1cohortshape.", content) if is_code else content
            )
            build_data["force_include"][str(staged)] = f"cohortshape/{inside}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.staging.cleanup()
