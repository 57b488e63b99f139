"""`supersite alert`."""

import typer

from ..cli.options import ConfigFile

command = typer.Typer(
    help="Try out the alert targets.", no_args_is_help=True, rich_markup_mode=None
)


@command.command()
def test(config: ConfigFile = None) -> None:
    """Send a test alert to every target now, and say how each took it."""
    import msgspec

    from ...connectors.data.times import SECOND, format_time, wall_clock
    from ...connectors.notify import Alert
    from ...stream.alerts.pager import SINK_PREFIX
    from ...stream.config import load_config
    from ...stream.service.outbox.alert_delivery import alert_senders

    loaded = load_config(config)
    if not loaded.alerts.enabled:
        raise ValueError("alerts.enabled is false, so no alert is ever sent")
    if not (senders := alert_senders(loaded)):
        raise ValueError(f"there is no target: set ${loaded.alerts.urls_env} or alerts.mqtt")
    now = format_time(wall_clock() // SECOND * SECOND)
    text = "This target will get the processor's alerts. Nothing is wrong."
    alert = Alert(f"test-{now}", "test", "supersite", "test", now, "Test alert", text)
    failed = 0
    for sink, send in senders.items():
        try:
            send(msgspec.json.encode(alert))
            outcome = "sent"
        except OSError as error:
            outcome, failed = f"failed: {error}", failed + 1
        print(f"{sink.removeprefix(SINK_PREFIX)}: {outcome}")
    if failed:
        raise ValueError(f"{failed} of {len(senders)} targets did not take the test alert")
