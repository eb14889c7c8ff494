"""Comparing and ordering names as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TypeVar

from analysis.errors import InputError, listing

Name = TypeVar("Name", bound=str)


def tidy(text: str) -> str:
    """Drop what nobody can see: odd spaces, control characters and the encoding of accents."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return spaced if spaced.isprintable() else "".join(filter(str.isprintable, spaced))


def folded(text: str) -> str:
    """The form under which two spellings of one name are equal."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def words(name: str) -> list[str]:
    """Split "LVEndo_ED", "Height (cm)" and the like into lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W_]+", folded(spaced))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which s2 comes before s10."""
    runs = re.split(r"([0-9]+)", name.casefold())
    return [int(run) if index % 2 else run for index, run in enumerate(runs)], name


def find_name(wanted: str, names: Iterable[Name], kind: str) -> Name:
    """Look a name up, whatever its case, or say which names there are."""
    known = list(names)
    alike = [name for name in known if name == wanted][:1] or [
        name for name in known if (words(name), _signs(name)) == (words(wanted), _signs(wanted))
    ]
    if len(alike) == 1:
        return alike[0]
    choices = f"Choose from {listing(known, 20)}." if known else "There are none to choose from."
    raise InputError(f"There is no {kind} called '{wanted}'. {choices}")


def _signs(name: str) -> list[str]:
    # "HER2+" is not "HER2-", though their words are the same.
    return re.findall(r"[+<>=]|-$|^-", name.strip())
