"""What a method gives, and what its command leaves in a folder."""

import hashlib
import io
import logging
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec
import pandas as pd

from ...connectors.exports.tables import write_table
from ..api.frames import labelled
from ..api.notebook import framed
from ..report.document import Report, to_json
from .provenance import Input
from .result_folder import REPORT, SUMMARY, replace_fit

log = logging.getLogger(__name__)


class FitResult:
    """A method's tables, summary and report. A notebook draws it as the report."""

    def __init__(
        self,
        files: Mapping[str, Any],
        summary: Mapping[str, Any],
        report: Report,
        *,
        stored_as: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        warnings: Sequence[str] = (),
        failures: Sequence[str] = (),
    ) -> None:
        """`files` has each table's columns under its file name.

        `stored_as` names the stored table whose units a file shares, if their names differ, and
        `units` has those that no stored table has, by variable or by a pattern `file:column`.
        `warnings` are logged, and `failures` make the command end in an error.
        """
        self._files, self._summary, self.report = files, to_json(summary), report
        self._stored_as, self._units, self.failures = stored_as or {}, units or {}, failures
        self._inputs: Sequence[Input] = ()
        for warning in warnings:
            log.warning("%s", warning)

    def _made_from(self, inputs: Sequence[Input]) -> Self:
        self._inputs = inputs
        self.report.section("Inputs", f"Made by supersite {version('supersite')}.").table(
            {
                "File": [each.name for each in inputs],
                "Read as": [each.role for each in inputs],
                "SHA-256": [each.sha256 for each in inputs],
            },
            max_rows=len(inputs),
        )
        return self

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table that the command writes, by its file name without `.csv`."""
        return {
            Path(file).stem: labelled(columns, partial(self._unit, file))
            for file, columns in self._files.items()
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds. A missing number is None."""
        return msgspec.json.decode(self._summary_json(self._written()))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the command's folder: the tables as fitted, `summary.json` and `report.html`."""
        folder = Path(folder).expanduser() if str(folder).startswith("~/") else Path(folder)
        tables = self._written()
        page = self.report.html().encode(errors="replace")
        replace_fit(
            folder, tables | {SUMMARY: self._summary_json(tables), REPORT: page}, self._inputs
        )
        log.info("Wrote %s, summary.json and report.html in %s", ", ".join(self._files), folder)

    def _written(self) -> dict[str, bytes]:
        tables = {}
        for file, columns in self._files.items():
            write_table(columns, content := io.BytesIO())
            tables[file] = content.getvalue()
        return tables

    def _summary_json(self, tables: Mapping[str, bytes]) -> bytes:
        origin = {
            "version": version("supersite"),
            "inputs": [{"name": i.name, "role": i.role, "sha256": i.sha256} for i in self._inputs],
            "outputs": {file: hashlib.sha256(table).hexdigest() for file, table in tables.items()},
        }
        return msgspec.json.format(to_json(msgspec.json.decode(self._summary) | origin)) + b"\n"

    def _unit(self, file: str, column: str) -> str:
        from ..api.units import unit_of, variable_of  # A command has no need of the dataflow.

        for pattern, unit in self._units.items():
            if fnmatchcase(f"{file}:{column}", pattern):
                return unit
        if file not in self._stored_as and "start" not in self._files[file]:
            return ""
        table = self._stored_as.get(file, Path(file).stem)
        return self._units.get(variable_of(column), unit_of(table, column))

    def __repr__(self) -> str:
        return f"<FitResult: {self.report.title}; tables {', '.join(self.tables)}>"

    def _repr_html_(self) -> str:
        return framed(self.report)
