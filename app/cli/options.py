"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", "-c", metavar="FILE", help="Config file [default: supersite.toml]."),
]
Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Input files.")]
OutputFolder = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="Folder for the results.")
]
Station = Annotated[str, typer.Option("--station", help="Station name.")]
OptionalStation = Annotated[str | None, typer.Option("--station", help="Station name.")]
Instrument = Annotated[str, typer.Option("--instrument", help="Instrument name.")]
OptionalInstrument = Annotated[str | None, typer.Option("--instrument", help="Instrument name.")]
Timezone = Annotated[
    str | None,
    typer.Option("--timezone", metavar="TZ", help="Zone of local times, such as Asia/Taipei."),
]
GasesIn = Annotated[
    Literal["ppb", "ppm", "ug/m3"] | None,
    typer.Option("--gases-in", help="Unit of gases such as NO2, where the file states none."),
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option("--date-order", help="Order of day and month, where the file leaves it open."),
]
From = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="Start: ISO 8601, UTC unless stated.")
]
To = Annotated[
    str | None, typer.Option("--to", metavar="TIME", help="End, not included: as --from.")
]

Reason = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why, for the audit trail.")]
Author = Annotated[
    str | None,
    typer.Option("--author", metavar="NAME", help="Who, for the audit trail [default: login]."),
]
OnlyHeld = Annotated[bool, typer.Option("--held", help="Only the samples that are held.")]
ReceivedAfter = Annotated[
    str | None,
    typer.Option(
        "--received-after",
        metavar="TIME",
        help="Only what arrived from then on. What it had replaced comes back.",
    ),
]
