"""What the command prints: results on standard output, progress on standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from analysis.data.progress import Progress


def print_json(content: dict[str, Any]) -> None:
    import orjson

    # orjson writes NaN as null, which is valid JSON.
    sys.stdout.buffer.write(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY) + b"\n")


def print_table(rows: Sequence[Sequence[str]], prose: bool = False) -> None:
    """Print rows, header first, with all but the first column to the right, as figures are."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [
        Column(Text(name), justify="right" if i and not prose else "left")
        for i, name in enumerate(rows[0])
    ]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    # Wide enough that no number is ever cut short.
    Console(width=100_000).print(table)


def print_list(heading: str, items: Iterable[str]) -> None:
    if lines := [f"  - {item}" for item in items]:
        print(f"\n{heading}:", *lines, sep="\n")


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), redirect_stdout=False, disable=not shown) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda what, done, total: bar.update(
            task, description=what, completed=done, total=total
        )
