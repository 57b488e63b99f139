"""`supersite profiles`."""

from pathlib import Path
from typing import Annotated

import typer

from ..cli.options import ConfigFile, Station


def command(
    station: Station,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: print]")
    ] = None,
    config_file: ConfigFile = None,
) -> None:
    """Print the profiles that a station has discovered and pinned, with their bounds.

    To replace them, name a profiles file as the station's rcmb.profiles and restart.
    """
    import logging
    import sys

    from ...connectors.exports.tables import write_table
    from ...connectors.store import Store
    from ...models.rcmb import ProfileSet
    from ...stream.config import load_config
    from ...stream.methods.discovery.steps import describe, pinned_set
    from ...stream.methods.rcmb.state import DISCOVERED

    config = load_config(config_file)
    if given := config.station(station).rcmb.profiles:
        raise ValueError(f"station {station} discovers nothing: it uses {config.path(given)}")
    notes = Store(config.data_path).notes
    pinned = pinned_set(notes.document(station, DISCOVERED.name))
    if pinned is None:
        states = (row.message for row in notes.health(station) if row.subject == "discovery")
        why = next(states, "it has no spectra, or discovery is switched off")
        raise ValueError(f"station {station} has discovered no profiles: {why}")
    logging.getLogger(__name__).info("%s", describe(pinned, station))
    write_table(ProfileSet.from_document(pinned).columns(), output or sys.stdout.buffer)
