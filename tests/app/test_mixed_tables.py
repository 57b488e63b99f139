"""A table of several instruments, imported with one command."""

import io

import pandas as pd
import pytest

from supersite.app.importing.dividing import divide
from supersite.connectors.formats import read_file
from supersite.stream.config.instrument import InstrumentConfig
from supersite.stream.config.station import StationConfig


def table(titles, second="01T01"):
    cells = ",".join(str(n + 1) for n in range(titles.count(",") + 1))
    return f"time,{titles}\n2021-02-01T00:00Z,{cells}\n2021-02-{second}:00Z,{cells}\n"


def shares(tmp_path, text, **declared):
    (tmp_path / "a.csv").write_text(text)
    section = StationConfig(instruments={n: InstrumentConfig(kind=k) for n, k in declared.items()})
    found, _ = divide(read_file(tmp_path / "a.csv"), section)
    return {name: share and " ".join(sorted(share)) for name, share in found.items()}


@pytest.mark.parametrize(
    ("titles", "second", "expected"),
    [
        ("org,so4,NH3", "01T01", {"acsm": "org so4", "marga": "nh3"}),
        ("so4,K+,K,Fe,ntot", "01T01", {"marga": "k so4", "xrf": "Fe K", "cpc": "n_total"}),
        ("Fe,OC,so4,PM2.5,RH", "02T00", {"filter": "Fe oc pm25 so4", "weather": "rh"}),
        ("PM2.5,RH", "02T00", {"pm": "pm25", "weather": "rh"}),
        ("OC,EC,other", "01T01", {"ocec": None}),
    ],
)
def test_variables_go_to_the_instrument_that_the_table_shows(tmp_path, titles, second, expected):
    assert shares(tmp_path, table(titles, second)) == expected


def test_a_doubt_is_settled_by_the_config_or_refused(tmp_path):
    both = table("org,so4,Na+")
    with pytest.raises(ValueError, match="so4 may be of kind acsm or marga"):
        shares(tmp_path, both)
    assert shares(tmp_path, both, tof="acsm") == {"tof": "org so4", "marga": "na"}
    with pytest.raises(ValueError, match="tof, quad are all of kind acsm"):
        shares(tmp_path, both, tof="acsm", quad="acsm")
    with pytest.raises(ValueError, match="none of other shows an instrument"):
        shares(tmp_path, table("other"))


def test_one_import_fills_each_feed_and_one_undo_empties_them(tmp_path, supersite):
    def stored():
        done = supersite("export", "observations", "--station", "hill")
        return pd.read_csv(io.StringIO(done.stdout)).groupby("instrument").first()

    (tmp_path / "a.csv").write_text(table("OC,EC,O3 (ppb),RH,other"))
    done = supersite("import", "a.csv", "--station", "hill")
    assert "no instrument takes other" in done.stderr
    found = stored()[["oc", "o3", "rh"]].stack().dropna().to_dict()
    assert found == {("ocec", "oc"): 1, ("gases", "o3"): 3, ("weather", "rh"): 4}
    supersite("undo", done.stdout.strip())
    supersite("import", "a.csv", "--station", "hill", "--instrument=ocec", "--instrument=gases")
    assert sorted(stored().index) == ["gases", "ocec"]


def test_filters_of_two_size_cuts_go_to_two_instruments_of_one_station(tmp_path, supersite):
    (tmp_path / "a.csv").write_text("date,Cut,so4\n2021-02-13,PM2.5,2\n2021-02-13,PM10,3\n")
    (tmp_path / "supersite.toml").write_text(
        '[stations.hill]\ntimezone = "UTC"\n'
        'instruments.fine = { kind = "filter", size_cut = "pm2.5" }\n'
        'instruments.all = { kind = "filter", size_cut = "pm10" }\n'
    )
    command = "import", "a.csv", "--station", "hill"
    assert "`size_cut`" in supersite(*command, fails=True).stderr
    supersite(*command, "--instrument=fine", "--instrument=all")
    for instrument, so4 in (("fine", 2), ("all", 3)):
        done = supersite("export", "observations", "--instrument", instrument)
        assert pd.read_csv(io.StringIO(done.stdout)).so4.tolist() == [so4]
