"""`read`, `import` and `forward`, through the installed command."""

import io
import random
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

from supersite.app.inputs.files import load_stations, read_files
from supersite.app.methods.kinetics.experiment_files import read_experiments
from supersite.connectors.formats import read_file
from supersite.connectors.formats.feeds import Destination
from supersite.connectors.read_options import ReadOptions
from supersite.connectors.store import Store
from tests.conftest import COMMAND
from tests.sample_files import SAMPLES

WIDE = "time,Tap Mun,central\n2021-02-01T00:00Z,1,2\n2021-02-01T01:00Z,3,4\n"
LONG = "time,station,PM2.5\n" + "".join(
    f"2021-02-01T0{hour}:00Z,{name},{2 * hour + n + 1}\n"
    for hour in (0, 1)
    for n, name in enumerate(["Tap Mun", "central"])
)


def frame(done):
    return pd.read_csv(io.StringIO(done.stdout))


def test_read_prints_flags_and_reports_damage(tmp_path, supersite):
    text = SAMPLES["sunset"].text(3).replace("0.95", "0.85", 1) + "a, 1.5\n"
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "supersite.toml").write_text('[stations.hill]\ntimezone = "Asia/Taipei"\n')
    done = supersite("read", "a.csv")
    table = frame(done)
    assert table["valid"].tolist() == [False, True, True]
    assert table["start"][0] == "2021-02-12T16:00:00Z"
    np.testing.assert_allclose(table["oc"], SAMPLES["sunset"].values(3))
    assert "a.csv: line 6: 2 fields" in done.stderr


def test_read_joins_a_file_of_errors_and_keeps_stations_apart(tmp_path, supersite):
    (tmp_path / "wide.csv").write_text(WIDE)
    (tmp_path / "long.csv").write_text(LONG)
    assert frame(supersite("read", "wide.csv", "--errors", "wide.csv"))["central_err"].sum() == 6
    table = frame(supersite("read", "long.csv"))
    assert table.groupby("station")["pm25"].sum().to_dict() == {"central": 6, "tap-mun": 4}


@pytest.mark.parametrize("text", [WIDE, LONG])
def test_both_layouts_give_a_feed_a_station(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    target = Destination("pm", ReadOptions("pm"), tmp_path, known_stations={"central": "Central"})
    feeds, _ = target.feeds(read_file(tmp_path / "a.csv"))
    found = {station: data.value("pm25").tolist() for station, data in feeds.items()}
    assert found == {"tap-mun": [1, 3], "Central": [2, 4]}
    assert sorted(load_stations([tmp_path / "a.csv"], target.options).values.sum(axis=0)) == [4, 6]


def test_an_export_of_several_instruments_reads_back(tmp_path):
    hour = "2021-02-01T00:00Z,2021-02-01T01:00Z"
    text = f"start,end,instrument,acsm.so4,marga.so4,oc\n{hour},acsm,1,,\n{hour},marga,,2,\n"
    (tmp_path / "a.csv").write_text(f"{text}{hour},ocec,,,3\n")
    reading = read_file(tmp_path / "a.csv")
    assert reading.observations.variables == ("acsm.so4", "marga.so4", "oc")
    assert reading.observations.values.tolist() == [[1, 2, 3]]
    feeds, _ = Destination("marga", ReadOptions("marga"), tmp_path, "hill").feeds(reading)
    assert (feeds["hill"].variables, feeds["hill"].values.tolist()) == (("so4",), [[2]])


def test_files_of_two_instruments_join_by_interval(tmp_path):
    (tmp_path / "a.csv").write_text(WIDE.replace("Tap Mun,central", "OC,EC"))
    (tmp_path / "b.csv").write_text("time,so4\n2021-02-01T01:00Z,7\n2021-02-01T02:00Z,8\n")
    data = read_files([tmp_path / "a.csv", tmp_path / "b.csv"], ReadOptions())
    np.testing.assert_equal(data.values, [[1, 2, np.nan], [3, 4, 7], [np.nan, np.nan, 8]])


def test_import_takes_one_kind_from_a_mixed_table_and_goes_on_past_a_bad_file(tmp_path, supersite):
    (tmp_path / "a.csv").write_text(SAMPLES["own_table"].text(3))
    (tmp_path / "b.dat").write_text(SAMPLES["ae33"].text(3))
    feed = ("--station", "hill", "--instrument", "ocec")
    done = supersite("import", "b.dat", "a.csv", "a.csv", *feed, "--timezone", "UTC", fails=True)
    assert "takes oc, ec, and leaves so4" in done.stderr
    assert "b.dat: this AE33 file is of kind photometer" in done.stderr
    table = frame(supersite("export", "observations", *feed))
    np.testing.assert_allclose(table["oc"], SAMPLES["own_table"].values(3))
    assert "so4" not in table


def test_forward_through_kills_gives_what_import_gives(tmp_path, supersite, broker):
    (tmp_path / "supersite.toml").write_text(f"{broker.section}[web]\nenabled = false\n")
    (tmp_path / "files").mkdir()
    content, rng = SAMPLES["ae33"].text(40).encode(), random.Random(0)
    feed = ["--instrument", "photometer", "--timezone", "UTC"]
    forward = ["forward", "files", "--station", "live", *feed]
    with (tmp_path / "files" / "now.dat").open("wb", buffering=0) as file:
        for last in (len(content) // 2, len(content)):
            process = subprocess.Popen([COMMAND, *forward], cwd=tmp_path, stderr=subprocess.PIPE)
            next(line for line in process.stderr if b"connected" in line)
            while file.tell() < last:
                file.write(content[file.tell() :][: rng.randint(1, 40)])
                time.sleep(0.003)
            process.kill()
            process.communicate()
    # No processor was subscribed, so the broker has dropped all that it acknowledged so far.
    service = subprocess.Popen([COMMAND, "run"], cwd=tmp_path)
    try:
        once = [COMMAND, *forward, "--once"]
        assert any(subprocess.run(once, cwd=tmp_path).returncode == 0 for _ in range(8))
    finally:
        service.terminate()
        service.wait()
    supersite("import", "files/now.dat", "--station", "file", *feed)
    live, imported = (
        frame(supersite("export", "observations", "--station", name)) for name in ("live", "file")
    )
    assert len(live) == 40
    pd.testing.assert_frame_equal(
        *(t.drop(columns="station", errors="ignore") for t in (live, imported))
    )


def test_files_with_other_variables_merge(tmp_path, supersite):
    for name, hours in {"so4": (0, 1, 2), "org_44": (1, 2, 3)}.items():
        rows = "".join(f"2021-02-01T0{hour}:00Z,{hour + 1}\n" for hour in hours)
        (tmp_path / f"{name}.csv").write_text(f"time,{name}\n{rows}")
    feed = ("--station", "hill", "--instrument", "acsm")
    supersite("import", "so4.csv", *feed)
    assert "replaced" not in supersite("import", "org_44.csv", *feed).stderr
    with Store(next(tmp_path.rglob("journal.db")).parent) as store:
        data = store.samples.read(store.feeds.get("hill", "acsm"))
    np.testing.assert_array_equal(data.value("so4"), [1, 2, 3, np.nan])
    np.testing.assert_array_equal(data.value("org_44"), [np.nan, 2, 3, 4])


def test_an_experiment_takes_its_time_unit_from_the_row_of_units(tmp_path):
    (tmp_path / "run.csv").write_text("time,A\nmin,ppb\n0,8\n60,4\n120,2\n")
    (run,) = read_experiments([tmp_path / "run.csv"], None)
    assert (run.experiment.time.tolist(), run.units) == ([0, 3600, 7200], {"A": "ppb"})


def test_a_mistaken_import_is_named_and_can_be_replaced(tmp_path, supersite):
    for name, value in (("right", 5), ("wrong", 9)):
        (tmp_path / f"{name}.csv").write_text(
            f"start,end,pm25\n2021-02-01T00:00Z,2021-02-01T01:00Z,{value}\n"
        )

    def imported(*arguments):
        said = supersite("import", *arguments, "--station", "a", "--instrument", "pm").stderr
        return said, supersite("export", "aligned").stdout.splitlines()[1].split(",")[2]

    imported("right.csv")
    said, value = imported("wrong.csv")
    assert "1 earlier samples of pm at a are replaced." in said and value == "9"
    said, value = imported("right.csv")
    assert "keep their stored values" in said and "are replaced" not in said and value == "9"
    assert imported("right.csv", "--replace")[1] == "5"


def test_tables_of_the_wrong_shape_and_bad_options_get_one_line(tmp_path, supersite):
    row = "2021-02-01T00:00Z,2021-02-01T01:00Z,1,2,3,4\n"
    (tmp_path / "city.csv").write_text("start,end,north,south,east,west\n" + row)
    (tmp_path / "site.csv").write_text("start,end,oc,ec,temp,rh\n" + row)
    for command, cause in {
        "import city.csv --station hill --instrument pm": "nor station hill",
        "fit episodes site.csv -o out": "its columns are no stations",
        "fit episodes city.csv --threshold abc -o out": "--threshold",
    }.items():
        (line,) = supersite(*command.split(), fails=True).stderr.splitlines()
        assert cause in line
