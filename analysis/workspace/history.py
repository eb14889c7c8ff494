"""A study's history on disk, beside its manifest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from analysis.data.history import Tried
from analysis.data.names import find_name, folded, tidy
from analysis.data.study import Study
from analysis.errors import InputError
from analysis.workflows.record import as_tried
from analysis.workflows.spec import Spec
from analysis.workspace.files import write_whole

HISTORY = "history.json"
_FORM = TypeAdapter(tuple[Tried, ...])
_LONGEST_NAME = 100


class History:
    """Entries are numbered from 1 in the order that they were first tried, and never removed."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / HISTORY

    @property
    def entries(self) -> tuple[Tried, ...]:
        try:
            return _parsed(self._file.read_bytes())
        except FileNotFoundError:
            return ()
        except ValueError as problem:
            raise InputError(
                f"The history in {self._file} is damaged. Restore that file, or delete it."
            ) from problem

    def record(self, study: Study, question: str, spec: Spec) -> tuple[Tried, ...]:
        """Add a try if it is new, and return them all."""
        asked = question, as_tried(study, spec), study.version

        def with_it(entries: Sequence[Tried]) -> Sequence[Tried]:
            if any(own.is_of(*asked) for own in entries):
                return entries
            now = datetime.now(UTC).isoformat(timespec="seconds")
            return [*entries, Tried(*asked, study.withheld, now)]

        entries = self.entries
        if (longer := with_it(entries)) is not entries:
            # A full disk shouldn't keep an answer back.
            with suppress(OSError):
                return self._change(with_it)
        return tuple(longer)

    def number_of(self, entry: int | str) -> int:
        """An entry's number, from that or from its name."""
        entries = self.entries
        names = {own.name: number for number, own in enumerate(entries, 1) if own.name}
        if entry in names or not str(entry).isdecimal():
            return names[find_name(str(entry), names, "named analysis")]
        if not 1 <= int(entry) <= len(entries):
            raise InputError(f"The history has {len(entries)} entries, and so no entry {entry}.")
        return int(entry)

    def name(self, entry: int | str, name: str, look: str | None = None) -> None:
        """An empty name takes the entry out of the views that are presented."""
        row, name = self.number_of(entry) - 1, tidy(name)
        others = [own.name for number, own in enumerate(self.entries) if number != row]
        if len(name) > _LONGEST_NAME or (name and folded(name) in map(folded, others)):
            raise InputError(f"Give a name of its own, of at most {_LONGEST_NAME} characters.")

        def named(own: Tried) -> Tried:
            return replace(own, name=name, look=own.look if look is None else look)

        self._change(lambda all_: [named(own) if n == row else own for n, own in enumerate(all_)])

    def make_primary(self, entry: int | str | None) -> None:
        number = entry is not None and self.number_of(entry)
        self._change(
            lambda all_: [replace(own, primary=n == number) for n, own in enumerate(all_, 1)]
        )

    def replace(self, entries: Sequence[Tried]) -> None:
        write_whole(self._file, _FORM.dump_json(tuple(entries)))

    def _change(self, change: Callable[[Sequence[Tried]], Sequence[Tried]]) -> tuple[Tried, ...]:
        # Not the workspace's lock, which a long import holds.
        with FileLock(self._file.parent.with_name(".history.lock")):
            self.replace(entries := tuple(change(self.entries)))
        return entries


@lru_cache(maxsize=4)
def _parsed(content: bytes) -> tuple[Tried, ...]:
    return _FORM.validate_json(content)
