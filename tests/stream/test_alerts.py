import json

import numpy as np
import pytest

from supersite.app.operating.status import gather_status
from supersite.app.web.page import page
from supersite.connectors.data.times import DAY, HOUR, MINUTE
from supersite.connectors.store.feeds import Feeds
from supersite.connectors.store.notes import Event, Health
from supersite.models.episodes import hourly_network
from supersite.models.episodes.paging import judge
from supersite.models.settings.episodes import EpisodeSettings
from supersite.stream.qc.feeds.health_steps import FeedHealth
from tests.stream import city as cities
from tests.stream.city import T0, City, queued, states
from tests.stream.harness import Site, sample


@pytest.fixture
def city(tmp_path):
    return City(tmp_path)


def wait(site, length):
    """Let time pass, and then enough more for a silence to settle."""
    for step in (length, 3 * MINUTE):
        site.now += step
        site.settle()
    return site


def test_an_episode_pages_at_its_sixth_hour_and_clears_after_three(tmp_path):
    city = City(tmp_path, toml='[stations.a]\ntimezone = "Asia/Hong_Kong"')
    assert states(city.live(0, ".#####")) == []
    assert states(city.live(6, "#")) == ["open"]
    city.restart()
    assert states(city.live(7, "##..")) == ["open"]
    opened, cleared = queued(city.live(11, "."), "episode")
    assert opened["id"] == cleared["id"] == "town-20240110T01"
    assert "since 2024-01-10 09:00 HKT" in opened["text"] and "a, b, c, d, e" in opened["text"]
    assert "ended at 2024-01-10 17:00 HKT" in cleared["text"]
    assert states(city.live(12, "..######")) == ["open", "clear", "open"]


def test_an_episode_that_opens_before_the_all_clear_continues_the_alert(city):
    city.live(0, "######..######...")
    assert len(city.episodes()) == 2 and states(city) == ["open", "clear"]


def test_silence_sends_no_all_clear_but_an_alert_of_its_own(city):
    wait(city.live(0, "######").live(6, "......", "a"), 0)
    assert states(city) == states(city, "too_few_stations") == ["open"]
    assert "b, c, d, e" in queued(city, "too_few_stations")[0]["text"]
    city.live(12, "...")
    assert states(city) == states(city, "too_few_stations") == ["open", "clear"]


def test_history_pages_nobody(city):
    city.now = T0 + 9 * HOUR + MINUTE
    wait(city.report(-40, "######...." * 4 + "######").settle(), DAY)
    assert len(city.episodes()) == 5 and city.store.outbox.sinks() == []


def test_after_an_outage_only_the_present_pages(city):
    city.live(0, "######")
    city.now = T0 + 40 * HOUR
    city.restart()
    assert states(city.settle().report(6, "....######....").settle()) == ["open"]
    wait(city.report(20, "#" * 20).settle(), 0)
    assert [(alert["id"][-3:], alert["state"]) for alert in queued(city, "episode")] == [
        ("T00", "open"), ("T00", "clear"), ("T20", "open"),
    ]  # fmt: skip
    assert states(city, "too_few_stations") == []


def test_a_correction_withdraws_an_episode_and_another_overturns_that(city):
    city.live(0, "######").report(3, "...").settle()
    assert "withdrew" in queued(city, "episode")[1]["text"]
    for hour in (3, 4, 5):
        city.hour(T0 + hour * HOUR, dict.fromkeys("abcde", 90.0))
    alerts = queued(city.settle(), "episode")
    assert [alert["state"] for alert in alerts] == ["open", "clear", "open"]
    assert alerts[2]["id"] == alerts[0]["id"] + ".2"


def test_half_an_hour_of_data_does_not_page(city):
    city.live(0, "#####").now += 40 * MINUTE
    for station in city.stations:
        city.send(station, "pm", sample(T0 + 5 * HOUR, T0 + 340 * MINUTE, {"pm25": 60}))
    assert states(city.settle()) == []
    assert states(wait(city, 20 * MINUTE)) == ["open"]


@pytest.mark.parametrize("alerts", ["enabled = false", 'muted = ["town/*"]'])
def test_alerts_can_be_switched_off(tmp_path, alerts):
    assert states(City(tmp_path, toml=f"[alerts]\n{alerts}").live(0, "#######...")) == []


def test_ten_days_of_beijing_page_once_for_each_alert(shared, tmp_path):
    table = cities.beijing(shared).iloc[30:260]
    city = City(tmp_path, table.columns, now=int(table.index[0]))
    cities.replay(city, table)
    assert cities.sent_alerts(city) == cities.expected_alerts(table)
    assert states(city).count("open") >= 3


def test_beijings_year_is_judged_by_the_rule(shared):
    table, settings, paged, alerts = cities.beijing(shared), EpisodeSettings(), None, []
    hours, values = np.array(table.index), table.to_numpy()
    for row, hour in enumerate(hours.tolist(), 1):
        seen = slice(max(row - 40 - (hour - (paged or hour)) // HOUR, 0), row)
        series = {str(n): (hours[seen], column) for n, column in enumerate(values[seen].T)}
        action = judge(hourly_network(series), settings, paged, hour - 2 * HOUR + MINUTE).action
        if action != "nothing":
            alerts.append((hour, "open" if action == "page" else action))
            paged = hour if action == "page" else None
    assert alerts == cities.expected_alerts(table)
    assert [state for _, state in alerts].count("open") == 84


def test_a_process_without_the_urls_still_queues_for_them(tmp_path, monkeypatch):
    monkeypatch.setenv("SUPERSITE_ALERT_URLS", "http://127.0.0.1:9/hook")
    city = City(tmp_path).live(0, "#####")
    monkeypatch.delenv("SUPERSITE_ALERT_URLS")
    assert len(queued(city.live(5, "#"), "episode", "alert http-1")) == 1
    monkeypatch.setenv("SUPERSITE_ALERT_URLS", "")
    assert len(queued(city.live(6, "..."), "episode", "alert http-1")) == 1


def test_a_silent_instrument_pages_once_and_clears(tmp_path):
    site = Site(tmp_path, now=T0)
    for instrument, end in (("gases", T0), ("weather", T0 - 9 * DAY)):
        site.send("roof", instrument, sample(end - MINUTE, end, {"o3": 30}))
    wait(site.settle(), HOUR).restart()
    (alert,) = queued(wait(site, HOUR), "silent")
    assert alert["subject"] == "roof/gases" and "2024-01-10 00:00 UTC" in alert["text"]
    site.send("roof", "gases", sample(site.now - MINUTE, site.now, {"o3": 30}))
    assert [(a["id"], a["state"]) for a in queued(site.settle(), "silent")] == [
        (alert["id"], "open"), (alert["id"], "clear"),
    ]  # fmt: skip


def test_an_event_pages_while_it_is_recent_and_clears_when_it_ends(tmp_path):
    site = Site(tmp_path, now=T0)
    site.send("roof", "gases", sample(0, HOUR, {"o3": 30}))
    old = Event("roof", "drift", "smps-acsm", T0 - 40 * DAY, T0 - 30 * DAY, True, "Off by half")
    site.settle().store.notes.put_event(old)
    assert states(wait(site, MINUTE), "drift") == []
    site.store.notes.put_event(new := old._replace(start=T0 - 3 * DAY, end=T0 - HOUR))
    (alert,) = queued(wait(wait(site, MINUTE), 10 * DAY), "drift")
    assert alert["text"].startswith("Off by half. Check the flow")
    site.store.notes.put_event(new._replace(active=False))
    assert states(wait(site, MINUTE), "drift") == ["open", "clear"]


def shown_open(city, name="town"):
    """Whether the table, `status` and the page each show an episode under way."""
    body = page(city.config, {"place": f"city:{name}"}, city.now)["body"]
    return [
        bool((city.read("episodes", name).data.value("open") == 1).any()),
        name in [episode["city"] for episode in gather_status(city.config)["open_episodes"]],
        f"PM2.5 episode in {name} since" in body,
    ]


def test_stations_out_of_service_hold_up_the_all_clear_for_a_day_only(tmp_path):
    city = City(tmp_path, "abcdefgh").live(0, "######").live(6, "." * 26, "abcd")
    assert states(city) == ["open"] and shown_open(city) == [True] * 3
    assert not city.read("episodes", "town").final[0]
    city.live(32, ".", "abcd")
    assert "not counted: e, f, g, h" in queued(city, "episode")[1]["text"]
    assert shown_open(city) == [False] * 3 and city.read("episodes", "town").final[0]
    assert states(city.live(33, "######...", "abcd")) == ["open", "clear"] * 2


def test_a_network_that_is_silent_throughout_gets_no_all_clear(city):
    wait(city.live(0, "######"), 3 * DAY)
    assert states(city) == ["open"] and shown_open(city) == [False, True, True]
    assert states(city.live(80, "...")) == ["open", "clear"]


@pytest.mark.parametrize("seed", range(2))
def test_alerts_follow_the_rule_through_long_outages(shared, tmp_path, seed):
    table, rng = cities.beijing(shared).iloc[30:170, :9].copy(), np.random.default_rng(seed)
    for station, first in enumerate(rng.integers(0, 40, 5)):
        table.iloc[first : first + rng.integers(40, 120), station] = np.nan
    city = City(tmp_path, table.columns, now=int(table.index[0]))
    cities.replay(city, table)
    assert cities.sent_alerts(city) == cities.expected_alerts(table)
    assert "clear" in states(city)


def test_a_renamed_city_closes_its_alert_and_leaves_nothing_behind(tmp_path):
    city = City(tmp_path, toml="[influx]").live(0, "#######")
    before = city.toml
    city.restart(before.replace("town", "borough"))
    _, closed, opened = queued(city.settle(), "episode")
    assert (closed["state"], closed["subject"], opened["subject"]) == ("clear", "town", "borough")
    assert "has left the config" in closed["text"]
    assert shown_open(city) == [False] * 3 and not city.health("town")
    assert not any(event.active for event in city.store.notes.events("town"))
    lines = b"\n".join(payload for _, payload in city.store.outbox.peek("influx", 10**6))
    points = [line for line in lines.split(b"\n") if b"town,run=live,variable=open" in line]
    assert b"valid=false" in points[-1]
    city.restart(before)
    assert shown_open(city.settle()) == [True] * 3


def all_alerts(site):
    alerts = (json.loads(payload) for _, payload in site.store.outbox.peek("alert mqtt", 100))
    return [(alert["subject"], alert["kind"], alert["state"], alert["text"]) for alert in alerts]


@pytest.fixture
def ailing(tmp_path, monkeypatch):
    """A station with two silent feeds and a drift, whose health the test then sets itself."""
    site = Site(tmp_path, now=T0)
    for instrument in ("smps", "gases"):
        site.send("roof", instrument, sample(T0 - MINUTE, T0, {"o3": 30}))
    site.settle().store.notes.put_event(Event("roof", "drift", "smps-acsm", T0, T0, True, "Off"))
    assert [alert[2] for alert in all_alerts(wait(site, HOUR))] == ["open"] * 3
    monkeypatch.setattr(FeedHealth, "run", lambda *_: None)
    return site


def test_a_retired_feed_closes_its_alerts(ailing):
    ailing.store.notes.put_health(Health("roof", "smps", "retired", "", ailing.now))
    closed = all_alerts(wait(ailing, MINUTE))[3:]
    assert [alert[:3] for alert in closed] == [
        ("roof/smps-acsm", "drift", "clear"), ("roof/smps", "silent", "clear"),
    ]  # fmt: skip
    assert all("roof/smps was retired" in alert[3] for alert in closed)


def test_a_station_that_has_vanished_closes_its_alerts(ailing, monkeypatch):
    for method, nothing in (("of", {}), ("all", []), ("stations", [])):
        monkeypatch.setattr(Feeds, method, lambda *_, nothing=nothing, **__: nothing)
    closed = all_alerts(wait(ailing, MINUTE))[3:]
    assert [alert[2:] for alert in closed] == [
        ("clear", "roof was erased or renamed, and is no longer watched.")
    ] * 3


def test_a_feed_of_invalid_samples_pages_until_one_is_valid(ailing):
    for state in ("invalid", "ok"):
        ailing.store.notes.put_health(Health("roof", "gases", state, "none valid", ailing.now))
        wait(ailing, MINUTE)
    assert [alert[1:3] for alert in all_alerts(ailing)[3:]] == [
        ("silent", "clear"), ("invalid", "open"), ("invalid", "clear"),
    ]  # fmt: skip
