"""Alerts of a station: a silent or invalid instrument, and what other steps raise as events."""

import re
from collections.abc import Iterator

from ...connectors.data.times import format_duration
from ...connectors.store.feeds import Feed
from ...connectors.store.notes import Event, Health
from ...models.settings import duration
from ..engine.context import Context
from ..engine.sources import Change
from ..engine.step import Step
from ..engine.tasks import Task
from .pager import EVENT, STATION_ALERTS, Notice, Pager, local_text, pager

SILENT, INVALID, RETIRED = "silent", "invalid", "retired"
_ADVICE = {
    "drift": "Check the flow, inlet and calibration of both instruments, and flag the bad period "
    "with `supersite flag`.",
    "unexplained_source": "Look at the residuals with `supersite report`, and at what "
    "`supersite fit discover` finds in the period; a source may need a profile of its own.",
}


class StationAlerts(Step[Task]):
    name = "station_alerts"
    in_refits = False

    def touched(self, ctx: Context, change: Change) -> Iterator[Task]:
        return self.tick(ctx)

    def tick(self, ctx: Context) -> Iterator[Task]:
        if ctx.config.alerts.enabled:
            yield Task()

    def run(self, ctx: Context, task: Task) -> None:
        if ctx.config.alerts.enabled:
            with pager(ctx, STATION_ALERTS) as alerts:
                feeds = ctx.feeds()
                states = {row.subject: row for row in ctx.all_health()}
                gone = _gone(alerts, feeds, states)
                faults = [
                    *_feed_faults(ctx, alerts, feeds, states),
                    *_event_faults(ctx, alerts, gone),
                ]
                for key in sorted(alerts.memory.open.keys() - {fault.key for fault in faults}):
                    _close(ctx, alerts, key, gone)
                alerts.follow(faults)


def _gone(alerts: Pager, feeds: dict[str, Feed], states: dict[str, Health]) -> dict[str, str]:
    """What became of each feed that is out of use. The name "" stands for the whole station."""
    memory = alerts.memory
    memory.feeds = sorted({*memory.feeds, *memory.marks, *feeds})
    gone = {name: "was erased or renamed" for name in memory.feeds if name not in feeds}
    gone |= {n: "was retired" for n in feeds if n in states and states[n].state == RETIRED}
    for name in gone:
        memory.marks.pop(name, None)
    if gone and len(gone) == len(memory.feeds):
        gone[""] = "was retired" if feeds else "was erased or renamed"
    return gone


def _departure(owner: str, subject: str, gone: dict[str, str]) -> str | None:
    """Why a subject is no longer watched: a feed, or a pair of them such as `smps-acsm`."""
    for name in ("", subject, *re.split(r"[-/ ]", subject)):
        if name in gone:
            return f"{owner}/{name}".rstrip("/") + f" {gone[name]}, and is no longer watched."
    return None


def _feed_faults(
    ctx: Context, alerts: Pager, feeds: dict[str, Feed], states: dict[str, Health]
) -> Iterator[Notice]:
    """A feed that was never seen reporting on time is history."""
    for name in sorted(feeds.keys() & states.keys()):
        subject, last, health = f"{ctx.owner}/{name}", feeds[name].last, states[name]
        if health.state in ("ok", INVALID):
            alerts.memory.marks.setdefault(name, ctx.now)
        if health.state == INVALID:
            text = (
                f"{subject}: {health.message.rstrip('.')}. Check the instrument. "
                "`supersite export observations` shows each sample's flags."
            )
            yield Notice(INVALID, subject, f"{subject} sends only invalid samples", text, True)
        elif health.state == SILENT and name in alerts.memory.marks:
            text = (
                f"No sample has come for {format_duration(ctx.now - last)}, since "
                f"{local_text(last, ctx.station.timezone)}. Check the instrument, its PC and the "
                "link to the broker. `supersite status` shows whether its messages are in "
                "quarantine."
            )
            yield Notice(SILENT, subject, f"{subject} is silent", text, settles=True)


def _event_faults(ctx: Context, alerts: Pager, gone: dict[str, str]) -> Iterator[Notice]:
    """An active event pages while it is recent. Its alert stays open as long as it is active."""
    recent, opened = duration(ctx.config.alerts.fresh_events), alerts.memory.open
    since = min([ctx.now, *(alert.opened for alert in opened.values())]) - recent
    latest = {_notice(e).key: e for e in ctx.events(start=since) if e.kind != EVENT and e.active}
    for key, event in latest.items():
        # `smps-2` is a feed of its own, and stays when `smps` goes.
        in_use = event.subject in alerts.memory.feeds and event.subject not in gone
        watched = in_use or not _departure(ctx.owner, event.subject, gone)
        if watched and (key in opened or event.end > ctx.now - recent):
            yield _notice(event)


def _close(ctx: Context, alerts: Pager, key: str, gone: dict[str, str]) -> None:
    notice = alerts.memory.open[key].notice
    name = notice.subject.partition("/")[2]
    feed = None if name in gone else ctx.feed(name)
    if not feed and (why := _departure(ctx.owner, name, gone)):
        alerts.withdraw(key, why)
    elif not feed or notice.kind not in (SILENT, INVALID):
        alerts.clear(key, f"Over: {notice.title}", "It has ended, or new data withdrew it.")
    elif (state := ctx.state(name)) == "ok":
        last = local_text(feed.last, ctx.station.timezone)
        what = "reports again" if notice.kind == SILENT else "sends valid samples again"
        alerts.clear(key, f"{notice.subject} {what}", f"Its last sample ended at {last}.")
    else:
        alerts.withdraw(key, f"The state of {notice.subject} is now {state or 'unknown'}.")


def _notice(event: Event) -> Notice:
    kind = event.kind.replace(" ", "_")
    subject = f"{event.owner}/{event.subject}".rstrip("/")
    title = f"{kind.replace('_', ' ').capitalize()} at {subject}"
    text = f"{event.message.rstrip('.')}. {_ADVICE.get(kind, '')}".strip()
    return Notice(kind, subject, title, text)
