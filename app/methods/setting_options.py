"""A setting as an option. Its type, default and help all come from its struct."""

import ast
import inspect
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
import typer

from ...models.settings import Settings

# Of the settings of rCMB and discovery that have no docstring.
_UNDESCRIBED = {
    "average": "Length of a bin.",
    "window": "Length of a window.",
    "shift": "Step between windows.",
    "resamples": "Fits in each window.",
    "seed": "Seed of all random draws.",
    "robust": "Weigh outliers down.",
    "mz_min": "The lowest m/z that is fitted.",
    "mz_max": "The highest m/z that is fitted.",
    "mz_excluded": "Not fitted: copies of m/z 44, and masses prone to interference.",
    "unexplained_for": "How long a residual must repeat to raise an event.",
    "mass_scaling": "Clustering weighs a signal by its m/z to this power.",
}


@dataclass(frozen=True)
class Setting:
    name: str
    kind: Any
    default: Any
    meaning: str

    @property
    def help(self) -> str:
        default = self.default
        if isinstance(default, bool):
            default = "on" if default else "off"
        elif isinstance(default, tuple):
            default = ",".join(f"{v:g}" if isinstance(v, float) else str(v) for v in default)
        text = f"{default:g}" if isinstance(default, float) else default
        return self.meaning if text in (None, "", {}) else f"{self.meaning} [default: {text}]"

    @property
    def is_list(self) -> bool:
        return get_origin(self.kind) is tuple

    @property
    def is_nested(self) -> bool:
        """Whether it is too much for a command line, and left to the config and to Python."""
        kind = plain_type(get_args(self.kind)[0]) if self.is_list else self.kind
        return kind not in (bool, int, float, str) and get_origin(kind) is not Literal

    def annotation(self, kind: Any = None) -> Any:
        """For typer. It is None unless given, so that the config's value stands."""
        metavar = "A,B" if self.is_list else None
        option = typer.Option(help=self.help, metavar=metavar, case_sensitive=False)
        return Annotated[kind or (str if self.is_list else self.kind) | None, option]


def settings_of(struct: type[Settings]) -> list[Setting]:
    meanings = {k: v for base in reversed(struct.__mro__) for k, v in _meanings(base).items()}
    settings = []
    for field in msgspec.structs.fields(struct):
        made = field.default_factory
        default = msgspec.to_builtins(field.default if made is msgspec.NODEFAULT else made())
        meaning = meanings.get(field.name) or _UNDESCRIBED.get(field.name, "")
        settings.append(Setting(field.name, plain_type(field.type), default, meaning))
    return settings


def plain_type(kind: Any) -> Any:
    """A type without its annotations, and without None."""
    if get_origin(kind) in (Annotated, Union, UnionType):
        return plain_type(next(part for part in get_args(kind) if part is not NoneType))
    return kind


@cache
def _meanings(struct: type) -> dict[str, str]:
    """The docstring below each field, which Python itself does not keep."""
    if not issubclass(struct, Settings):
        return {}
    module = ast.parse(inspect.getsource(inspect.getmodule(struct) or struct))
    (body,) = (
        n.body for n in module.body if isinstance(n, ast.ClassDef) and n.name == struct.__name__
    )
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(below.value).split())
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }
