"""Taking mistakes back, through the installed command."""

import io
import json
import shutil

import pandas as pd
import pytest

from supersite.connectors.data.times import HOUR, format_time, parse_time, wall_clock
from tests.servers import wait_for
from tests.stream.harness import Site, sample

T0 = parse_time("2021-06-01")
FEED = ("--station", "s", "--instrument", "pm")
WHY = ("--reason", "because")


@pytest.fixture
def export(supersite):
    return lambda *args: pd.read_csv(io.StringIO(supersite("export", *args).stdout))


def write(path, hours, first=10, zone=""):
    rows = (f"{format_time(T0 + round(h * HOUR))[:19]}{zone},{first + h}\n" for h in hours)
    path.write_text("start,pm25\n" + "".join(rows))


def test_the_wrong_zone_is_refused_replaced_and_undone(tmp_path, shared, supersite, export):
    file, feed = (
        shared / "ocec/20171128_kpuszta_Res.csv",
        ("--station", "k", "--instrument", "ocec"),
    )
    supersite("import", file, *feed, "--timezone", "UTC")
    wrong = export("observations", "--raw")
    refusal = supersite("import", file, *feed, "--timezone", "UTC+1", fails=True).stderr
    assert "overlap" in refusal and "--replace" in refusal

    second = supersite("import", file, *feed, "--timezone", "UTC+1", "--replace").stdout.strip()
    right = export("observations", "--raw")
    assert (pd.to_datetime(wrong.start) - pd.to_datetime(right.start) == pd.Timedelta("1h")).all()
    assert len(pd.read_parquet(tmp_path / "data/archive/observations")) == len(wrong)
    supersite("undo", second)
    pd.testing.assert_frame_equal(export("observations", "--raw"), wrong)


def test_replace_spares_other_data_and_later_corrections_count(tmp_path, supersite, export):
    file, utc = tmp_path / "latest.csv", ("--timezone", "UTC")
    for hours in (range(6), range(4, 10)):
        write(file, hours)
        supersite("import", file, *FEED, *utc, "--replace")
    write(file, [0.5, 1.5, 2.5])
    assert "3 samples overlap" in supersite("import", file, *FEED, *utc, fails=True).stderr
    site = Site(tmp_path)
    site.send("s", "pm", sample(T0, T0 + HOUR, {"pm25": 77}))
    assert site.settle().read("aligned", "s", "pm").data.value("pm25").tolist() == [
        77,
        *range(11, 20),
    ]


def test_erase_shift_and_undo_reach_results_and_influx(tmp_path, influx, supersite, export):
    (tmp_path / "supersite.toml").write_text(f"[mqtt]\nenabled = false\n{influx.section}")
    write(tmp_path / "a.csv", range(6), zone="Z")
    imported = supersite("import", "a.csv", *FEED, "--author", "night shift").stdout.strip()
    span = ("--from", "2021-06-01T04:00")
    assert "overlap others" in supersite("shift", *FEED, *span, "--by=-1h", *WHY, fails=True).stderr
    erased = supersite("erase", *FEED, "--to", "2021-06-01T01:00", *WHY).stdout.strip()
    supersite("shift", *FEED, *span, "--by=1d2h", *WHY)

    def hours():
        supersite("run", "--until-idle")
        points = influx.query("SELECT value FROM aligned WHERE valid = true")
        return {(parse_time(point["time"]) - T0) // HOUR: point["value"] for point in points}

    assert hours() == {1: 11, 2: 12, 3: 13, 30: 14, 31: 15}
    assert "3 samples of pm at s stay out" in supersite("import", "a.csv", *FEED).stderr
    supersite("undo", erased)
    assert export("aligned").pm25.tolist() == [10, 11, 12, 13, 14, 15]
    supersite("undo", imported, "--reason", "wrong station")
    assert hours() == {}
    assert json.loads(supersite("status", "--json").stdout)["feeds"] == []

    audit = export("audit", "--station", "s")
    assert audit.kind.tolist() == ["config", "import", "erase", "shift", "import", "undo", "undo"]
    assert (audit.author[1], audit.reason[6]) == ("night shift", "wrong station")
    assert audit.undone.notna().tolist() == [False, True, True, False, False, False, False]


def test_rename_takes_flags_and_notes_along_and_retire_ends_silence(tmp_path, supersite, export):
    site = Site(tmp_path, now=wall_clock())
    site.send(
        "hkuts", "pm", [sample(T0 + h * HOUR, T0 + (h + 1) * HOUR, {"pm25": h}) for h in (0, 1)]
    )
    site.send("hkust", "pm", sample(T0 + 2 * HOUR, T0 + 3 * HOUR, {"pm25": 2}))
    typo, span = ("--station", "hkuts"), ("--from", "2021-06-01", "--to", "2021-06-01T01:00")
    supersite("flag", *typo, "--instrument", "pm", *span, "--code", 699)
    supersite("note", *typo, *span, "=inlet cleaned")
    supersite("rename", *typo, "hkust", *WHY)
    assert export("aligned").pm25.fillna(-1).tolist() == [-1, 1, 2]
    assert export("notes", "--station", "hkust").text.tolist() == ["'=inlet cleaned"]
    retired = supersite("retire", "--station", "hkust", *WHY).stdout.strip()
    assert site.store.feeds.get("hkust", "pm").retired
    supersite("undo", retired)
    assert not site.store.feeds.get("hkust", "pm").retired


def test_held_samples_are_listed_and_shifted_past_the_good_ones(tmp_path, supersite, export):
    site = Site(tmp_path, now=T0)
    site.send("s", "pm", sample(T0 + 24 * HOUR, T0 + 25 * HOUR, {"pm25": 80}))
    site.now += 48 * HOUR
    site.send("s", "pm", sample(T0 + 24 * HOUR, T0 + 25 * HOUR, {"pm25": 8}))
    site.settle()
    (held,) = export("held").itertuples()
    assert (held.pm25, held.held_because) == (80, "stamped in the future")
    supersite("shift", *FEED, "--from", "2021-06-02", "--to", "2021-06-03", "--by=-1d", *WHY)
    assert site.read("aligned", "s", "pm").data.value("pm25").tolist() == [80, 8]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("erase", "--station", "t", *WHY), "the feeds are: s/pm"),
        (("erase", *FEED, "--from", "2022-01-01", *WHY), "no sample starts in this span"),
        (("shift", *FEED, "--by=9999d", *WHY), "would lie in the future"),
        (("accept", *FEED, *WHY), "no held sample"),
        (("rename", "--station", "s", "t", *WHY), "rename its section first"),
        (("rename", *FEED, "../x", *WHY), "station name"),
    ],
)
def test_a_slip_is_named_and_changes_nothing(tmp_path, supersite, arguments, cause):
    site = Site(tmp_path, "[stations.s]\naltitude = 5")
    site.send("s", "pm", sample(T0, T0 + HOUR, {"pm25": 1}))
    site.settle()
    assert cause in supersite(*arguments, fails=True).stderr
    assert [edit.kind for edit in site.settle().store.edits.all()] == ["config"]


def test_config_and_calibration_changes_are_in_the_trail_once(tmp_path):
    site = Site(tmp_path, "[stations.s]\naltitude = 5")
    calibrated = (
        "[change]\nauthor = 'lab'\nreason = 'span check'\n[stations.s.instruments.pm]\n"
        "calibrations = [{ from = 2021-01-01, variables = ['pm25'], slope = 2 }]"
    )
    for toml in (calibrated, calibrated, calibrated + "\ncycle = '1h'"):
        site.restart(toml)
    _, config, calibration, last = site.store.edits.all()
    assert config.changes["stations.s.altitude"] == (5, None)
    assert (calibration.kind, calibration.instrument) == ("calibration", "pm")
    assert (calibration.author, calibration.reason, last.reason) == ("lab", "span check", "")


def test_an_import_says_when_nothing_of_it_is_used(tmp_path, supersite, service):
    write(tmp_path / "a.csv", range(3), first=-500, zone="Z")
    assert "All 3 samples of pm at s are invalid" in supersite("import", "a.csv", *FEED).stderr
    running = service("[mqtt]\nenabled = false", connected=False)
    wait_for(lambda: "running on" in running.log())
    (tmp_path / "supersite.toml").write_text("[stations.s.instruments.bam]\nkind = 'pm'")
    refusal = supersite("import", "a.csv", "--station", "s", "--instrument", "bam", fails=True)
    assert "quarantine" in refusal.stderr and "restart the service" in refusal.stderr


def test_a_lost_store_is_refused_until_repair_brings_all_back(tmp_path, supersite, export):
    write(tmp_path / "a.csv", range(6), zone="Z")
    supersite("import", "a.csv", *FEED)
    supersite("erase", *FEED, "--to", "2021-06-01T01:00", *WHY)
    before = export("aligned"), export("audit")
    (tmp_path / "data/store.db").unlink()
    for command in (("import", "a.csv", *FEED), ("verify",), ("export", "aligned")):
        assert "supersite repair" in supersite(*command, fails=True).stderr
    assert "rebuilt, with 5 samples" in supersite("repair").stderr
    for got, expected in zip((export("aligned"), export("audit")), before, strict=True):
        pd.testing.assert_frame_equal(got, expected)


def test_a_restored_copy_has_its_own_session_unless_it_replaces(tmp_path, broker, supersite):
    (tmp_path / "supersite.toml").write_text(broker.section)
    supersite("run", "--until-idle")
    supersite("backup", "copy")
    broker.publish([("supersite/s/pm", sample(T0, T0 + HOUR, {"pm25": 1}))])
    for options, samples in (((), 0), (("--replace-original",), 1)):
        shutil.rmtree(tmp_path / "data")
        supersite("restore", "copy", *options)
        supersite("run", "--until-idle")
        assert f"{samples} samples" in supersite("verify").stderr


@pytest.mark.parametrize("since", ["renamed", "shifted", "merged", "forwarded"])
def test_another_zone_is_noticed_whatever_happened_since(tmp_path, supersite, export, since):
    file, feed = tmp_path / "a.csv", FEED
    write(file, range(4))
    site = Site(tmp_path)
    if since == "forwarded":
        site.send(
            "s",
            "pm",
            [sample(T0 + h * HOUR, T0 + (h + 1) * HOUR, {"pm25": 10 + h}) for h in range(4)],
        )
    elif since == "merged":
        site.send(
            "s", "pm", [sample(T0 + h * HOUR, T0 + (h + 1) * HOUR, {"pm10": 5}) for h in range(4)]
        )
    site.processor.close()
    if since != "forwarded":
        supersite("import", file, *feed, "--timezone", "UTC")
    if since == "renamed":
        supersite("rename", "--station", "s", "t", *WHY)
        feed = ("--station", "t", "--instrument", "pm")
    elif since == "shifted":
        supersite("shift", *FEED, "--from", "2021-06-01", "--to", "2021-06-02", "--by=1d", *WHY)
    again = ("import", file, *feed, "--timezone", "UTC+1")
    assert "stand twice" in supersite(*again, fails=True).stderr
    if since == "forwarded":
        assert "60 min later" in supersite(*again, "--replace", fails=True).stderr
    else:
        supersite(*again, "--replace")
        found = export("observations").dropna(subset="pm25")
        assert (found.pm25.tolist(), found.start[0]) == ([10, 11, 12, 13], format_time(T0 - HOUR))


def test_a_later_import_of_a_grown_file_outlasts_the_first(tmp_path, supersite, export):
    file, ids = tmp_path / "a.csv", []
    for hours in (2, 4):
        write(file, range(hours), zone="Z")
        ids.append(supersite("import", file, *FEED).stdout.strip())
    supersite("undo", ids[0])
    assert export("observations").pm25.tolist() == [10, 11, 12, 13]
    supersite("undo", ids[1])
    assert not Site(tmp_path).store.feeds.all()
