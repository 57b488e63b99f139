from ..cli.options import Author, ConfigFile, From, OptionalInstrument, Reason, Station, To


def command(
    station: Station,
    reason: Reason,
    instrument: OptionalInstrument = None,
    start: From = None,
    end: To = None,
    author: Author = None,
    config_file: ConfigFile = None,
) -> None:
    """Let held samples into the results, because their stamps were right after all."""
    from ...connectors.data.times import parse_span
    from ...stream.config import load_config
    from ..editing.actions import Editor

    editor = Editor(load_config(config_file), reason, author)
    editor.accept(station, instrument, parse_span(start, end))
