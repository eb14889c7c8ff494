"""The options that commands share, and their small syntaxes."""

import csv
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cyclopts import Parameter

from analysis.errors import InputError
from analysis.intake.scheduler import scheduler, use_scheduler
from analysis.workflows.spec import Spec

if TYPE_CHECKING:
    from analysis.workspace.workspace import Workspace

S = TypeVar("S", bound=Spec)


@Parameter(name="*")
@dataclass(frozen=True)
class Shared:
    """
    Parameters
    ----------
    workspace
        The folder of studies. Defaults to COHORTSHAPE_WORKSPACE, or else your data folder.
    json
        Print one JSON object instead of a summary.
    scheduler
        A Dask scheduler's address, for the slow loops. Data then goes to that cluster.
        Defaults to COHORTSHAPE_SCHEDULER.
    """

    workspace: Path | None = None
    json: bool = False
    scheduler: str | None = None

    def open(self) -> "Workspace":
        from analysis.workspace.workspace import Workspace

        choose_scheduler(self.scheduler)
        return Workspace(self.workspace)


DEFAULTS = Shared()


def choose_scheduler(address: str | None) -> None:
    if address is not None:
        use_scheduler(address)
    if address := scheduler():
        print(f"Slow steps send their data to the Dask cluster at {address}.", file=sys.stderr)


def split(lists: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for row in csv.reader(lists) for name in row if name.strip())


def pairs(settings: tuple[str, ...]) -> dict[str, str]:
    if malformed := [setting for setting in settings if "=" not in setting]:
        raise InputError(f"Write '{malformed[0]}' as NAME=VALUE.")
    return {name: value for name, _, value in (setting.rpartition("=") for setting in settings)}


def with_lists_split(spec: S) -> S:
    lists: dict[str, Any] = {name: split(getattr(spec, name)) for name in spec.lists()}
    return replace(spec, **lists)
