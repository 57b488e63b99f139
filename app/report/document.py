"""A page of sections, text, tables and figures, which can be written as one HTML file."""

import functools
import importlib.util
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

import jinja2
import msgspec
import numpy as np
from markupsafe import Markup, escape

from .chart_numbers import drawn, packed
from .figure import Figure
from .words import with_labels

ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = (ASSETS / "numbers.js", ASSETS / "figures.js")
MISSING = "–"
_ROWS_IN_VIEW = 13
_MOST_TILES_IN_A_ROW = 9
Block = dict[str, Any]


class Report:
    """Add blocks in reading order. All text is shown as text, never as markup.

    >>> report = Report("PMF", "accra.csv", settings={"factors": 4})
    >>> _ = report.key_figures({"Q": 4561.2}).section("Sources").table({"share": [0.4, 0.6]})
    >>> "4,561" in report.body()
    True
    """

    def __init__(self, title: str, subtitle: str = "", settings: Any = None) -> None:
        """`settings` (a struct, dataclass or mapping, nested or not) is listed at the end."""
        self.title, self.subtitle, self.settings = title, subtitle, settings
        self.figures: list[Figure] = []
        self._sections: list[Block] = [{"title": "", "blocks": []}]

    def section(self, title: str, text: str = "") -> Self:
        self._sections.append({"title": title, "blocks": []})
        return self.text(text) if text else self

    def text(self, text: str, *, day: str = "") -> Self:
        """With a `day` such as 2021-02-01, the live page offers to go there."""
        return self._add("text", text=text, day=day)

    def warning(self, *texts: str, urgent: bool = False) -> Self:
        for text in texts:
            self._add("warning", text=with_labels(text), urgent=urgent)
        return self

    def key_figures(self, values: Mapping[str, Any]) -> Self:
        """A row of tiles. A value is a number, a text, or a pair of one and its unit or remark."""
        pairs = {name: v if isinstance(v, tuple) else (v, "") for name, v in values.items()}
        tiles = [(name, as_text(value), remark) for name, (value, remark) in pairs.items()]
        if not tiles:
            return self
        rows = math.ceil(len(tiles) / _MOST_TILES_IN_A_ROW)
        return self._add("tiles", tiles=tiles, columns=math.ceil(len(tiles) / rows))

    def badges(self, states: Mapping[str, tuple[str, str]]) -> Self:
        """A row of names, each with a state such as `ok` or `silent` and a remark."""
        return self._add("badges", states=states) if states else self

    def table(
        self,
        columns: Any,
        caption: str = "",
        *,
        max_rows: int = 300,
        states: str = "",
        links: Sequence[str] = (),
        verb: str = "Open",
    ) -> Self:
        """A table from one list or array a column, or from a pandas frame.

        The column named by `states` holds words such as `ok` or `silent`, shown in colour.
        `links` are the addresses that the rows lead to, under the word `verb`.
        """
        names = list(columns)
        length = len(columns[names[0]]) if names else 0
        cells = [list(columns[name][:max_rows]) for name in names]
        numeric = [any(isinstance(cell, int | float | np.number) for cell in c) for c in cells]
        html = [
            [_cell(as_text(cell), is_numeric, name == states) for cell in column]
            for name, column, is_numeric in zip(names, cells, numeric, strict=True)
        ]
        rows = [Markup("".join(row)) for row in zip(*html, strict=True)]
        if length > max_rows:
            caption = f"{caption} The first {max_rows} of {length:,} rows.".strip()
        elif length > _ROWS_IN_VIEW:
            caption = f"{caption} {length:,} rows in all.".strip()
        return self._add(
            "table",
            names=names,
            numeric=numeric,
            rows=rows,
            caption=caption,
            links=links,
            verb=verb,
        )

    def figure(self, *figures: Figure, caption: str = "") -> Self:
        """One figure across the page, or several side by side."""
        shown = list(enumerate(figures, len(self.figures)))
        self.figures += figures
        return self._add("figures", figures=shown, caption=caption) if figures else self

    @property
    def is_empty(self) -> bool:
        return not any(section["blocks"] for section in self._sections)

    def body(self) -> str:
        """The sections as HTML, with an empty frame for each of `figures`."""
        return template("body.html").render(sections=self._listed())

    def html(self) -> str:
        return template("report.html").render(
            report=self,
            sections=self._listed(),
            figures=_in_script([*map(drawn, self.figures)]),
            numbers=_in_script(packed(self.figures)),
            style=Markup((ASSETS / "style.css").read_text("utf-8")),
            scripts=[Markup(p.read_text("utf-8")) for p in (plotly_js(), *_SCRIPTS)],
        )

    def write(self, path: Path) -> None:
        path.write_text(self.html(), "utf-8")

    def _add(self, kind: str, **content: Any) -> Self:
        self._sections[-1]["blocks"].append({"kind": kind, **content})
        return self

    def _listed(self) -> list[Block]:
        sections = [section for section in self._sections if section["blocks"]]
        if self.settings is None:
            return sections
        pairs = list(_flattened(msgspec.json.decode(to_json(self.settings))))
        return [*sections, {"title": "Settings", "blocks": [{"kind": "settings", "pairs": pairs}]}]


def as_text(value: Any) -> str:
    """A value as a reader wants it: three or four digits, and a dash for missing.

    >>> [as_text(value) for value in (0.012345, 12.345, 12345.6, float("nan"), True)]
    ['0.0123', '12.3', '12,346', '–', 'yes']
    """
    if isinstance(value, np.datetime64):
        return MISSING if np.isnat(value) else str(value.astype("datetime64[m]")).replace("T", " ")
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return MISSING
    if isinstance(value, int | float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:z.3g}"
    return str(value)


def to_json(value: Any) -> bytes:
    """JSON of structs, dataclasses, arrays and paths too. NaN becomes null."""
    return msgspec.json.encode(value, enc_hook=_builtin)


def plotly_js() -> Path:
    """The bundle that the plotly package ships, found without importing the package."""
    spec = importlib.util.find_spec("plotly")
    if spec is None or spec.origin is None:
        raise OSError("the plotly package is not installed")
    return Path(spec.origin).with_name("package_data") / "plotly.min.js"


@functools.cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(ASSETS)
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)


def _in_script(value: Any) -> Markup:
    # "<" would let a name close the script element.
    return Markup(to_json(value).decode().replace("<", "\\u003c"))


def _cell(text: str, numeric: bool, state: bool) -> str:
    """Made here, as a template is slow over thousands of cells."""
    safe = escape(text)
    kind = "number" if numeric else "long" if len(text) > 40 else "short"
    return f'<td data-state="{safe}">{safe}</td>' if state else f'<td class="{kind}">{safe}</td>'


def _builtin(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path | timedelta):
        return str(value)
    raise TypeError(f"cannot write a {type(value).__name__} as JSON")


def _flattened(settings: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from _flattened(value, f"{prefix}.{key}" if prefix else key)
    elif isinstance(settings, str):
        yield prefix, settings
    else:
        yield (
            prefix,
            MISSING
            if settings is None
            else msgspec.json.format(to_json(settings), indent=0).decode(),
        )
