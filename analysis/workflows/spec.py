"""What the settings of every analysis share. It imports nothing heavy."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from analysis.errors import InputError, listing


@dataclass(frozen=True)
class Spec:
    """A field's type is checked where it lists choices, and its value where `LIMITS` has one."""

    LIMITS: ClassVar[dict[str, tuple[int, int]]] = {"seed": (0, 2**32 - 1)}

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value, kind = field.name, getattr(self, field.name), field.type
            given = (value,)
            if name in self.lists():
                given = value = (value,) if isinstance(value, str) else tuple(value)
                kind = get_args(kind)[0]
            if get_origin(kind) is Literal:
                for own in given:
                    if own not in get_args(kind):
                        raise InputError(
                            f"'{own}' is no choice for {name}. "
                            f"Choose from {listing(get_args(kind), 20)}."
                        )
            if name in self.LIMITS and not (value is None and field.default is None):
                least, most = self.LIMITS[name]
                if not hasattr(value, "__index__") or not least <= value <= most:
                    raise InputError(
                        f"{name} is {value}. Give a whole number from {least} to {most}."
                    )
                value = int(value)
            # Groups are named by text, also where the table holds numbers.
            if name in ("case", "control") and value is not None:
                value = str(value)
            object.__setattr__(self, name, value)

    @classmethod
    def lists(cls) -> list[str]:
        """The fields that hold several names."""
        return [field.name for field in fields(cls) if get_origin(field.type) is tuple]

    def for_computing(self) -> Self:
        """The spec without the settings that only change how its result is viewed."""
        return self

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        """Read settings from JSON or an address, where numbers may be text."""
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(cls).validate_python(settings)
        except ValidationError as problem:
            first = problem.errors()[0]
            where = "".join(f"{name}: " for name in first["loc"][:1])
            cause = first.get("ctx", {}).get("error") or f"{where}{first['msg']}."
            raise InputError(str(cause)) from None
