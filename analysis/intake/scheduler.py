"""Which Dask scheduler slow loops go to, if any. It imports nothing heavy."""

import os

# The environment carries the address, so that a job's process inherits it.
_VARIABLE = "COHORTSHAPE_SCHEDULER"


def use_scheduler(address: str | None) -> None:
    """Run this process's slow loops on a Dask cluster, or with None on this machine again.

    Masks, image pixels, shapes, features and the analysed table values then go to that cluster.
    """
    os.environ[_VARIABLE] = address or ""


def scheduler() -> str:
    return os.environ.get(_VARIABLE, "").strip()
