"""What `verify`, `backup`, `restore` and `repair` say."""

import logging

from ...connectors.store.integrity.safekeeping import Verdict, verify
from ...stream.config import Config
from ...stream.service.folder_lock import catch_up

log = logging.getLogger(__name__)


def announce(verdict: Verdict) -> None:
    """Log what was checked, and raise if anything is wrong."""
    for fault in verdict.mended:
        log.warning("%s; the store still has its samples, and the service will rewrite it", fault)
    for fault in verdict.faults[1:]:
        log.error("%s", fault)
    if verdict.faults:
        raise ValueError(
            f"{verdict.faults[0]}: restore it from a backup, or run `supersite repair`"
        )
    log.info("%d samples and %d archive files are sound", verdict.samples, verdict.files)


def repair_and_tell(config: Config) -> None:
    from ...stream.intake.repair import repair

    findings = repair(config)
    for line in findings.done:
        log.info("%s", line)
    for line in findings.lost:
        log.warning("Lost: %s.", line)
    if not findings.done and not findings.lost:
        log.info("Nothing needs repair.")
    catch_up(config)
    announce(verify(config.data_path))
