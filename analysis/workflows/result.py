"""What every answer shares: it knows its study, and reads well in a notebook."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from analysis.data.history import Tried
from analysis.data.study import Study
from analysis.workflows.spec import Spec


class Result:
    """The study, its name and its history are for the report. No cache stores them."""

    study: Study
    study_name: str = ""
    history: tuple[Tried, ...] = ()
    if TYPE_CHECKING:

        @property
        def spec(self) -> Spec: ...

    def about(self, study: Study, name: str = "", history: tuple[Tried, ...] = ()) -> Self:
        vars(self).update(study=study, study_name=name, history=history)
        return self

    def to_dict(self) -> dict[str, Any]:
        """The result's figures as plain data, as the command's --json gives them."""
        raise NotImplementedError

    def __repr__(self) -> str:
        figures = (f"{name}: {_brief(value)}" for name, value in self.to_dict().items() if value)
        return f"<{type(self).__name__}\n  " + "\n  ".join(figures) + ">"


P = ParamSpec("P")
R = TypeVar("R", bound=Result)


def answers(ask: Callable[Concatenate[Study, P], R]) -> Callable[Concatenate[Study, P], R]:
    """Let the results of a question know the study that it was put to."""

    @wraps(ask)
    def asked(study: Study, *settings: P.args, **named: P.kwargs) -> R:
        return ask(study, *settings, **named).about(study)

    return asked


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        inner = ", ".join(f"{name} {_brief(own)}" for name, own in list(value.items())[:5])
        return f"({inner}{', …' if len(value) > 5 else ''})"
    if isinstance(value, list | tuple):
        return f"{len(value):,} items"
    return f"{value:.3g}" if isinstance(value, float) else str(value)
