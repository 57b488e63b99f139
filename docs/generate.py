"""Write what follows from docstrings and settings: `python docs/generate.py`.

That is the Python reference, the stub that editors read, and the methods' tables of settings.
"""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import supersite
from supersite.app.methods.method import Method, all_methods
from supersite.app.methods.setting_options import Setting, plain_type, settings_of

ROOT = Path(__file__).parents[1]
_BLOCK = re.compile(
    r"(<!-- (keys|options) of (\w+): docs/generate.py -->\n).*?(<!-- end -->)", re.S
)
_LENGTHS_OF_TIME = ("average", "window", "shift", "step", "interval", "skip", "until")
_STUB_HEAD = """\
# Written by docs/generate.py.
# ruff: noqa: E501
# fmt: off
from collections.abc import Iterable, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, Literal

from .app.inputs.paths_and_frames import FileOrFrame, FilesOrFrames
from .app.methods.result import FitResult
"""


def generated() -> dict[Path, str]:
    methods = {method.name: method for method in all_methods()}

    def block(found: re.Match[str]) -> str:
        return found[1] + _settings_table(methods[found[3]], found[2] == "options") + found[4]

    files = {
        page: _BLOCK.sub(block, page.read_text("utf-8"))
        for page in (ROOT / "docs/methods").glob("*.md")
    }
    stub = "\n".join([_STUB_HEAD, *map(_stub, methods.values())])
    reference = "\n".join(_reference(list(methods)))
    return files | {
        ROOT / "app/api/top_level/fit.pyi": stub,
        ROOT / "docs/python-reference.md": reference,
    }


def _reference(methods: list[str]) -> Iterator[str]:
    yield "# Python reference\n"
    yield "`python docs/generate.py` makes this page from the docstrings. [Python](python.md) tells"
    yield "what a frame may hold. The config's value of a setting comes before its default.\n"
    yield _entry("## `supersite.open`", "supersite.open", supersite.open)
    yield _entry("## `supersite.read`", "supersite.read", supersite.read)
    owners = {supersite.Site: "site", supersite.Exploration: "found", supersite.FitResult: "result"}
    for kind, owner in owners.items():
        yield f"## `supersite.{kind.__name__}`\n\n{inspect.getdoc(kind)}\n"
        for name, member in vars(kind).items():
            if not name.startswith("_"):
                yield _entry(f"### `{owner}.{name}`", f"{owner}.{name}", member)
    for name in methods:
        call = f"supersite.fit.{name}"
        yield _entry(f"## `{call}`", call, getattr(supersite.fit, name))


def _entry(heading: str, call: str, member: Any) -> str:
    text, _, arguments = (inspect.getdoc(member) or "").partition("\n\nArgs:\n")
    parts = [heading]
    if inspect.isfunction(member):
        every = inspect.signature(member).parameters.values()
        needed = [p for p in every if p.default is p.empty and p.name != "self"]
        forms = {inspect.Parameter.VAR_POSITIONAL: "*{}", inspect.Parameter.KEYWORD_ONLY: "{}=…"}
        shown = [forms.get(p.kind, "{}").format(p.name) for p in needed] + ["…"] * bool(arguments)
        parts.append(f"    {call}({', '.join(shown)})")
    parts.append(text)
    if rows := [line.strip().split(": ", 1) for line in arguments.splitlines()]:
        parts.append(_table(["keyword", "meaning"], [[f"`{k}`", v] for k, v in rows]).rstrip())
    return "\n\n".join(parts) + "\n"


def _settings_table(method: Method, as_options: bool) -> str:
    rows = []
    for setting in settings_of(method.structs[0]):
        name = "--" + setting.name.replace("_", "-") if as_options else setting.name
        choices = get_args(setting.kind) if get_origin(setting.kind) is Literal else ()
        one_of = f" One of {', '.join(f'`{c}`' for c in choices)}." if choices else ""
        rows.append([f"`{name}`", _default(setting), setting.meaning + one_of])
    return _table(["option" if as_options else "key", "default", "meaning"], rows)


def _default(setting: Setting) -> str:
    """As a config spells it."""
    if setting.default in (None, (), {}):
        return ""
    text = re.sub(r'"(\w+)":', r"\1 =", json.dumps(setting.default))
    return "`" + re.sub(r"\.0\b", "", text).strip('"') + "`"


def _table(titles: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (titles, *rows)]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:], ""])


def _stub(method: Method) -> str:
    function, lines = method.as_function(), [f"def {method.name}(", "    *files: FilesOrFrames,"]
    for name, keyword in list(inspect.signature(function).parameters.items())[1:]:
        kind = _python_type(method, name)
        default = "" if keyword.default is keyword.empty else f" | None = {keyword.default!r}"
        lines.append(f"    {name}: {kind}{default},")
    doc = f'"""{function.__doc__}\n"""'.splitlines()
    return "\n".join([*lines, ") -> FitResult:", *(f"    {line}".rstrip() for line in doc), ""])


def _python_type(method: Method, name: str) -> str:
    if name in ("config", "output"):
        return "str | PathLike[str]"
    if name in method.settings.keys() - method.own.keys():
        if name == "a_values":
            return "str | Sequence[str] | dict[str, float]"
        if method.settings[name].is_list:
            return "str | Sequence[Any]"
        if method.settings[name].is_nested:
            return "dict[str, Any]"
    annotation = method.options[name].annotation
    kind = plain_type(annotation)
    if get_origin(kind) is Literal:
        return f"Literal{json.dumps(get_args(kind))}"
    if kind is str and get_args(annotation)[1].metavar in ("N", "A,B", "5-10"):
        return "str | int | Iterable[str | int]"
    if kind is str and name in _LENGTHS_OF_TIME:
        return "str | timedelta"
    wider = {Path: "FileOrFrame", list[Path]: "FilesOrFrames", list[str]: "Iterable[str]"}
    return wider.get(kind, kind.__name__)


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
