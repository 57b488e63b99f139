"""Command lines as a Windows shell passes them: with no wildcard expanded."""

import os
import sys
from types import SimpleNamespace

import pytest
import typer.core

from supersite.app.cli import main
from supersite.connectors.forward import service


@pytest.fixture
def on_windows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for day in (1, 2):
        times = f"2021-02-0{day}T03:00Z,2021-02-0{day}T04:00Z"
        (tmp_path / f"day{day}.csv").write_text(f"start,end,pm25\n{times},{day}1.5\n")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["supersite", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code

    return run


def test_a_pattern_reaches_forward_as_it_was_typed(on_windows, monkeypatch):
    patterns = []
    monkeypatch.setattr(service, "forward", lambda _, pattern, *a, **k: patterns.append(pattern))
    assert not on_windows("forward . --station s --instrument pm --pattern *1.csv")
    assert patterns == ["*1.csv"]


def test_forward_takes_no_wildcard_for_todays_only_match(on_windows):
    assert '--pattern "*1.csv"' in on_windows("forward *1.csv --station s --instrument pm --once")


def test_files_are_expanded(on_windows, supersite, capfd, monkeypatch, tmp_path):
    assert not on_windows("import *.csv --station s --instrument pm")
    exported = supersite("export", "observations", "--station", "s").stdout
    assert "11.5" in exported and "21.5" in exported
    monkeypatch.setenv("HOME", str(tmp_path))
    assert not on_windows("read ~/*2.csv")
    assert "21.5" in capfd.readouterr().out
    assert "matches 2 files" in on_windows("read *.csv")
