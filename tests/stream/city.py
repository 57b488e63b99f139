"""A city on the test harness, and the alerts that it has queued."""

import json
import re
from unittest.mock import patch

import numpy as np
import pandas as pd

from supersite.connectors.data.times import HOUR, MINUTE, parse_time
from supersite.models.arrays import as_times
from supersite.stream.flow import product
from tests.stream.harness import Site, sample

T0 = parse_time("2024-01-10")
STEPS = ("align", "carbon", "episodes", "city_alerts", "watch_odds")
LEVELS = {"#": 60.0, ".": 10.0}


class City(Site):
    def __init__(self, folder, stations="abcde", toml="", now=T0):
        self.stations = list(stations)
        super().__init__(folder, f"[cities.town]\nstations = {self.stations}\n{toml}", now)

    def restart(self, toml=None):
        # The other steps would take most of the time, and find nothing to do.
        few = product().keeping(lambda step: step.name in STEPS)
        with patch("supersite.stream.engine.ledger.product", return_value=few):
            super().restart(toml)

    def report(self, first, marks, stations=None):
        """Send `#` for a high hour and `.` for a clean one, from hour `first` after T0."""
        for hour, mark in enumerate(marks, first):
            if mark in LEVELS:
                self.hour(T0 + hour * HOUR, dict.fromkeys(stations or self.stations, LEVELS[mark]))
        return self

    def hour(self, start, pm25):
        for station, value in pm25.items():
            if not np.isnan(value):
                self.send(station, "pm", sample(start, start + HOUR, {"pm25": value}))

    def live(self, first, marks, stations=None):
        """Report each hour a minute after its end."""
        for hour, mark in enumerate(marks, first):
            self.now = T0 + (hour + 1) * HOUR + MINUTE
            self.report(hour, mark, stations).settle()
        return self

    def episodes(self):
        rows = self.read("episodes", "town")
        hours = [((times - T0) // HOUR).tolist() for times in (rows.data.start, rows.data.end)]
        return list(zip(*hours, rows.label("id"), strict=True))


def queued(site, kind, sink="alert mqtt"):
    alerts = [json.loads(payload) for _, payload in site.store.outbox.peek(sink, 10**6)]
    return [alert for alert in alerts if alert["kind"] == kind]


def states(site, kind="episode"):
    return [alert["state"] for alert in queued(site, kind)]


def beijing(shared):
    table = pd.read_csv(shared / "network/beijing-pm25.csv")
    return table.drop(columns=["start", "end"]).set_index(as_times(table.start))


def replay(city, table, restart_every=97):
    """Send each hour a minute after its end, with a restart now and then."""
    for count, (start, row) in enumerate(table.iterrows(), 1):
        city.now = start + HOUR + MINUTE
        city.hour(start, row.to_dict())
        city.settle()
        if count % restart_every == 0:
            city.restart()
            city.settle()


def expected_alerts(table):
    """The rule hour by hour, as (hour, state), with no code of the product."""
    marks = ["".join("?" if v != v else "#" if v > 25 else "." for v in table[n]) for n in table]
    alerts, is_open = [], False
    for now, start in enumerate(table.index, 1):
        seen = [
            re.sub(r"(?<=#)\?\??(?=#)", lambda gap: "#" * len(gap[0]), m[:now][-12:]) for m in marks
        ]
        spans = (sum(row[: len(row) - age].endswith("######") for row in seen) for age in range(3))
        running = max(spans) >= 4
        clean = now >= 3 and all(_is_clean(marks, seen, now, age) for age in (1, 2, 3))
        if clean if is_open else running:
            is_open = not is_open
            alerts.append((start, "open" if is_open else "clear"))
    return alerts


def _is_clean(marks, seen, now, age):
    """A station counts unless it is clean, or its last 25 hours are all missing."""
    in_service = [m[max(now - age - 24, 0) : now - age + 1].strip("?") != "" for m in marks]
    hour = [row[-age] for row, counts in zip(seen, in_service, strict=True) if counts]
    return any(m[now - age] != "?" for m in marks) and sum(mark != "." for mark in hour) < 4


def sent_alerts(city):
    alerts = queued(city, "episode")
    return [(parse_time(alert["time"]) - HOUR - MINUTE, alert["state"]) for alert in alerts]
