from ..cli.options import Author, ConfigFile, OptionalInstrument, Reason, Station


def command(
    station: Station,
    reason: Reason,
    instrument: OptionalInstrument = None,
    author: Author = None,
    config_file: ConfigFile = None,
) -> None:
    """Take a station or instrument out of service. Its data stays, and its alerts close."""
    from ...stream.config import load_config
    from ..editing.actions import Editor

    Editor(load_config(config_file), reason, author).retire(station, instrument)
