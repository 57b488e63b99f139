"""The answer of `/metrics`."""

from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from ...connectors.data.times import Clock
from ...stream.config import Config
from ..operating.status import folder_status


class StatusCollector(Collector):
    """The figures of `supersite status`."""

    def __init__(self, config: Config, clock: Clock) -> None:
        self._config, self._clock = config, clock

    def collect(self) -> Iterator[Metric]:
        status = folder_status(self._config, self._clock(), running=True)
        yield GaugeMetricFamily("supersite_ok", "1 if /healthz says ok", status["status"] == "ok")
        labels = ["owner", "subject", "state"]
        health = GaugeMetricFamily("supersite_health", "State of a model or link", labels=labels)
        for row in status["health"]:
            health.add_metric([row[label] for label in labels], 1)
        yield health
        if "feeds" not in status:
            return
        for name, text, value in (
            ("journal_waiting", "Messages not yet processed", status["journal"]),
            ("tasks_waiting", "Spans not yet recomputed", sum(status["tasks"].values())),
            ("outbox_waiting", "Payloads not yet delivered", status["outbox"]),
            ("quarantined", "Messages in quarantine", status["quarantine"]),
            ("held", "Samples held for their stamps", status["held"]),
        ):
            yield GaugeMetricFamily(f"supersite_{name}", text, value)
        states = ("silent", "invalid", "retired")
        feeds = [feed | {s: feed["state"] == s for s in states} for feed in status["feeds"]]
        for kind, key, text in (
            (GaugeMetricFamily, "lag_seconds", "Time since the end of the newest sample"),
            (GaugeMetricFamily, "silent", "1 if the feed is overdue"),
            (GaugeMetricFamily, "invalid", "1 if the feed sends only invalid samples"),
            (GaugeMetricFamily, "retired", "1 if the feed is retired"),
            (CounterMetricFamily, "samples", "Samples recorded"),
            (CounterMetricFamily, "duplicates", "Samples received again"),
            (CounterMetricFamily, "corrections", "Samples replaced"),
        ):
            family = kind(f"supersite_feed_{key}", text, labels=["station", "instrument"])
            for feed in feeds:
                family.add_metric([feed["station"], feed["instrument"]], feed[key])
            yield family
        episode = GaugeMetricFamily("supersite_episode_open", "1 in an episode", labels=["city"])
        open_in = {row["city"] for row in status["open_episodes"]}
        for city in self._config.cities:
            episode.add_metric([city], city in open_in)
        yield episode
