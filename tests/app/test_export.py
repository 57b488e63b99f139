import io
from dataclasses import replace
from importlib.metadata import version

import pandas as pd
import pytest

from supersite.app.exporting import tables as exporting
from supersite.app.exporting.destination import destination
from supersite.connectors.data.times import DAY, HOUR, parse_time
from supersite.connectors.store.runs.view import RunView
from tests.stream.harness import Site, sample

T0 = parse_time("2021-02-01")


@pytest.fixture(autouse=True)
def site(tmp_path):
    site = Site(tmp_path)
    hours = [(T0 + i * HOUR, T0 + (i + 1) * HOUR) for i in range(30)]
    site.send("a", "acsm", [sample(*span, {"so4": 2, "org": i}) for i, span in enumerate(hours)])
    site.send(
        "a", "marga", sample(*hours[0], {"so4": 3}, flags=[699]), sample(*hours[1], {"so4": 4})
    )
    site.send("a", "filter", sample(T0, T0 + DAY, {"Fe": 0.5}, errors={"Fe": 0.1}))
    site.send("b", "pm", b'=HYPERLINK("x")')
    return site.settle()


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


def test_only_shared_variables_carry_their_instrument(supersite):
    rows = table(supersite("export", "aligned", "--to", "2021-02-01T02:00"))
    assert rows[["acsm.so4", "org", "Fe", "Fe_err"]].values.tolist() == [
        [2, 0, 0.5, 0.1],
        [2, 1, 0.5, 0.1],
    ]
    assert rows["marga.so4"].fillna(-1).tolist() == [-1, 4]
    assert set(rows.status) == {"final"}


def test_observations_keep_invalid_values_and_average_by_day(supersite):
    rows = table(supersite("export", "observations", "--instrument", "marga"))
    assert rows[["so4", "valid"]].values.tolist() == [[3, False], [4, True]]
    assert len(table(supersite("export", "observations"))) == 33
    days = table(supersite("export", "observations", "--instrument", "acsm", "--average", "1d"))
    assert days.org.fillna(-1).tolist() == [11.5, -1]
    assert days.coverage.tolist() == [1, 0.25]


def test_too_many_observations_are_refused_but_can_be_averaged(site, monkeypatch):
    monkeypatch.setattr(exporting, "MOST_CELLS", 50)
    monkeypatch.setattr(exporting, "rows_a_piece", lambda _: 7)
    chosen = exporting.Selection("observations", "a", "acsm")
    view = RunView(site.config.data_path)
    with pytest.raises(ValueError, match="limit of 50 cells"):
        exporting.Exporter(site.config, view, chosen).columns()
    means = exporting.Exporter(site.config, view, replace(chosen, average=2 * HOUR)).columns()
    assert means["org"].tolist() == [i + 0.5 for i in range(0, 30, 2)]


def test_a_payload_stays_text_in_a_spreadsheet(supersite):
    assert table(supersite("export", "quarantine")).payload.tolist() == ['\'=HYPERLINK("x")']


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["carbn"], "no table 'carbn'"),
        (["aligned", "--station", "z"], "no station or city 'z'"),
        (["aligned", "--instrument", "smps"], "no instrument 'smps'"),
        (["aligned", "--from", "yesterday"], "'yesterday' is not a time"),
        (["aligned", "--run", "old"], "no run 'old'"),
    ],
)
def test_mistakes_get_one_line(supersite, arguments, cause):
    (line,) = supersite("export", *arguments, fails=True).stderr.splitlines()
    assert cause in line


def test_a_path_that_ends_in_a_separator_is_a_folder(supersite, tmp_path):
    supersite("export", "observations", "-o", f"{tmp_path}/new/sub/")
    assert (tmp_path / "new/sub/observations.csv").read_text().startswith("start,end")


def test_a_file_in_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"there is no folder .*missing: make it"):
        destination(f"{tmp_path}/missing/a.csv", "table")


def test_the_version(supersite):
    assert supersite("--version").stdout.split() == ["supersite", version("supersite")]
