from ..cli.options import (
    Author,
    ConfigFile,
    From,
    OnlyHeld,
    OptionalInstrument,
    Reason,
    ReceivedAfter,
    Station,
    To,
)


def command(
    station: Station,
    reason: Reason,
    instrument: OptionalInstrument = None,
    start: From = None,
    end: To = None,
    held: OnlyHeld = False,
    received_after: ReceivedAfter = None,
    author: Author = None,
    config_file: ConfigFile = None,
) -> None:
    """Take the samples that start in a span out of every result.

    Without a span, the whole feed or station. Prints the edit's id, for `undo`. The raw data stays.
    """
    from ...connectors.data.times import parse_span
    from ...stream.config import load_config
    from ..editing.actions import Editor

    span, since = parse_span(start, end), parse_span(received_after, None)[0]
    Editor(load_config(config_file), reason, author).erase(station, instrument, span, held, since)
