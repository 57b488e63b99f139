from ..cli.options import ConfigFile


def command(config_file: ConfigFile = None) -> None:
    """Bring InfluxDB in line with the store, also while the service runs."""
    import logging

    from ...stream.config import load_config
    from ...stream.service.outbox.influx_delivery import InfluxDelivery

    config, log = load_config(config_file), logging.getLogger(__name__)
    if config.influx is None:
        raise ValueError("the config has no [influx] section, so there is nowhere to send to")
    delivery = InfluxDelivery(config, config.influx)
    outcome = delivery.resend()
    rejected, reason = delivery.rejections
    log.info("sent %s points, and retracted %s", f"{outcome.written:,}", f"{outcome.retracted:,}")
    if outcome.strangers:
        names = ", ".join(sorted(outcome.strangers)[:20])
        log.info("left alone, as not of this data folder: %s", names)
    if rejected:
        raise ValueError(f"InfluxDB rejected {rejected:,} points, now in quarantine: {reason}")
    if outcome.faults:
        raise ValueError(". ".join(outcome.faults))
