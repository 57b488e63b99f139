"""What every `fit` command leaves in its folder."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ...connectors.exports.tables import write_table
from ..report.document import Report, to_json

log = logging.getLogger(__name__)


def write_fit(
    folder: Path, tables: Mapping[str, Any], summary: Mapping[str, Any], report: Report
) -> None:
    """Write each table under its file name, then `summary.json` and `report.html`.

    The summary may hold numpy values, structs and dataclasses. NaN is written as null.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, columns in tables.items():
        write_table(columns, folder / name)
    (folder / "summary.json").write_bytes(msgspec.json.format(to_json(summary)) + b"\n")
    report.write(folder / "report.html")
    log.info("Wrote %s, summary.json and report.html in %s", ", ".join(tables), folder)
