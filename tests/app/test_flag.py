import io

import numpy as np
import pandas as pd
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import HOUR, parse_time
from supersite.stream.service.folder_lock import hold_data_folder
from tests.stream.harness import Site

FEED = ("--station", "s", "--instrument", "pm")
SPAN = ("--from", "2021-02-01T09:00+08:00", "--to", "2021-02-01T02:00Z")


@pytest.fixture
def site(tmp_path):
    site, start = Site(tmp_path), parse_time("2021-02-01") + np.arange(3) * HOUR
    site.load(
        "s", "pm", Observations.of(start, start + HOUR, {"pm25": [1, 2, 3], "pm10": [4, 5, 6]})
    )
    return site.settle()


def means(site, name):
    return np.nan_to_num(site.read("aligned", "s", "pm").data.value(name), nan=-1).tolist()


def test_a_flag_is_applied_logged_and_undone(site, supersite):
    edit = supersite("flag", *FEED, *SPAN, "--code", 699, "--reason", "=pump, off").stdout.strip()
    assert means(site, "pm25") == [1, -1, 3]
    assert site.context("s").samples("pm", 0, 2**60).value("pm25").tolist() == [1, 2, 3]
    supersite("flag", "--undo", edit)
    assert means(site, "pm25") == [1, 2, 3]
    (row,) = pd.read_csv(io.StringIO(supersite("flag", "--list").stdout), dtype=str).itertuples()
    assert (row.id, row.code, row.start) == (edit, "699", "2021-02-01T01:00:00Z")
    assert row.reason == "'=pump, off"
    assert row.undone >= row.made


def test_an_edit_waits_in_the_journal_for_a_running_service(site, supersite):
    with hold_data_folder(site.config):
        edit = supersite("flag", *FEED, *SPAN, "--code", 456, "--variable", "pm10").stdout.strip()
        assert edit in supersite("flag", "--list").stdout
    site.settle()
    assert (means(site, "pm25"), means(site, "pm10")) == ([1, 2, 3], [4, -1, 6])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*FEED, *SPAN, "--code", 123), "not an EBAS flag"),
        ((*FEED, "--code", 699), "needs --station, --instrument, --from and --to"),
        (("--station", "t", "--instrument", "pm", *SPAN, "--code", 699), "the feeds are: s/pm"),
        ((*FEED, *SPAN, "--code", 699, "--variable", "pm26"), "no variable 'pm26'"),
        (("--undo", "nothing"), "no edit 'nothing'"),
    ],
)
def test_a_mistake_is_named_and_flags_nothing(site, supersite, arguments, cause):
    assert cause in supersite("flag", *arguments, fails=True).stderr
    assert site.settle().store.edits.all() == []
