"""What the CSV button of a report's chart saves."""

import numpy as np
import pytest

from supersite.app.report import chart_numbers, charts
from supersite.app.report.document import Report
from supersite.connectors.data.times import HOUR, parse_time
from tests.browser import browser, page, saved_rows  # noqa: F401

START, FORMULA = parse_time("2021-10-30T22:00"), '=SUM(1,"<b>")'


def opened(tab, folder, *figures):
    Report("All").figure(*figures).write(folder / "all.html")
    tab.goto((folder / "all.html").as_uri())
    return tab


def test_each_kind_of_chart_gives_its_numbers(page, tmp_path):  # noqa: F811
    times, bounds, at = START + HOUR * np.arange(2), {"a": ([0, 1], [3, 4])}, "2021-10-30 22:00:00"
    intervals = {"DISP": bounds}
    expected = [
        (charts.lines([1, 2], {"a": [-1, 2]}, errors={"a": [1, 1]}), ["1", "-1", "1"]),
        (charts.stacked(times, {"a": [np.nan, 2], "b": [3, 4]}), [at, "", "3"]),
        (charts.bars([FORMULA, "y"], {"a": [1, 2]}, bounds=bounds), [f"'{FORMULA}", "1", "0", "3"]),
        (
            charts.profiles(["org_43", "org_44"], {"a": [1, 2]}, intervals=intervals),
            ["43", "1", "0", "3"],
        ),
        (charts.scatter({"@a": ([1, 1], [2, 3]), "b": ([], [])}), ["'@a", "1", "2"]),
        (charts.box({"a": np.arange(101)}), ["a", "101", "5", "25", "50", "75", "95"]),
        (charts.histogram({"a": [0, 1, 4]}, bins=2), ["0", "2", "2"]),
        (charts.heat_map(times, [10, 20], [[100, 0], [1, 1]], log_z=True), [at, "100", "0"]),
        (charts.matrix(["r", "s"], ["c"], [[1], [2]]), ["r", "1"]),
        (charts.polar([0, 2], [[np.nan], [7]]), ["180", "0", "2", "7"]),
        (charts.graph([("a", "b", -0.5)]), ["a", "b", "-0.5"]),
    ]
    opened(page, tmp_path, *(chart for chart, _ in expected))
    for index, (_, row) in enumerate(expected):
        if index == 10:
            page.reload()  # Chromium drops the eleventh of quick downloads.
        assert saved_rows(page, index)[1] == row


def test_a_thinned_chart_gives_every_row_and_tells_a_repeated_hour_apart(page, tmp_path):  # noqa: F811
    start, values = START + HOUR * np.arange(5000), np.random.default_rng(0).normal(size=5000)
    line = charts.lines(start, {FORMULA: values}, end=start + HOUR, timezone="Europe/Paris")
    opened(page, tmp_path, line, charts.scatter({"a": (values, values)}))
    heading, *rows = saved_rows(page)
    assert heading == ["Start (Europe/Paris)", "End (Europe/Paris)", "Start (UTC)", f"'{FORMULA}"]
    assert [float(row[3]) for row in rows] == pytest.approx(values, rel=1e-6)
    assert [(row[0][11:13], row[2][11:13]) for row in rows[2:4]] == [("02", "00"), ("02", "01")]
    assert len(saved_rows(page, 1)) == 5001


def test_a_long_report_keeps_four_digits_of_numbers_of_any_size(page, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(chart_numbers, "MOST_WITH_SEVEN_DIGITS", 3)
    values = [0, -1.23456, 9.99996, np.nan, 1.23456e-30, -6.54321e200, np.inf]
    opened(page, tmp_path, charts.bars([*"abcdefg"], {"a": values}))
    saved = [row[1] for row in saved_rows(page)[1:]]
    assert saved == ["0", "-1.235", "10", "", "1.235e-30", "-6.543e+200", ""]


def test_a_chart_too_large_for_the_file_says_where_its_numbers_are(page, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(chart_numbers, "MOST_IN_A_FILE", 3)
    opened(page, tmp_path, charts.lines([1, 2], {"a": [1, 2]}))
    page.evaluate("() => { window.alert = (text) => (window.said = text) }")
    page.get_by_role("button", name="CSV").click()
    assert "supersite export" in page.wait_for_function("() => window.said").json_value()
