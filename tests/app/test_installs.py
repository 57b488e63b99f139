"""The light install of an instrument's PC, and the full one without its extras."""

import os
import re
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import COMMAND

ROOT = Path(__file__).parents[2]
LIGHT = [
    Requirement(line)
    for line in (ROOT / "requirements-forward.txt").read_text().splitlines()
    if not line.startswith("#")
]
TABLE = "start,end,pm25\n2021-02-01T03:00Z,2021-02-01T04:00Z,9\n"

HIDING = """
import sys
from importlib.machinery import PathFinder

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        return None if name in {} else super().find_spec(name, *rest)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
from supersite.app.cli import main
main()
"""


def command_without(modules):
    """The command, as it runs where these modules are not installed."""
    return [sys.executable, "-c", HIDING.format(sorted(modules))]


def brought_by(requirements):
    names = set()
    for needed in requirements:
        if not needed.marker or needed.marker.evaluate({"extra": ""}):
            further = map(Requirement, metadata.requires(needed.name) or ())
            names |= {canonicalize_name(needed.name), *brought_by(further)}
    return names


def command_with_only(requirements):
    kept = {"supersite", *brought_by(requirements)}
    owners = metadata.packages_distributions().items()
    return command_without(m for m, own in owners if not kept & {*map(canonicalize_name, own)})


@pytest.fixture(scope="module")
def light():
    """The real light install, which CI makes, or else this one with all other libraries hidden."""
    real = os.environ.get("LIGHT_SUPERSITE")
    return [real] if real else command_with_only(LIGHT)


def refusal(command, folder, *args):
    line = [*command, *map(str, args)]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode and "Traceback" not in done.stderr, done.stderr
    return done.stderr.splitlines()[-1]


def test_the_light_install_takes_versions_that_the_full_one_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    full = {needed.name: needed.specifier for needed in map(Requirement, project["dependencies"])}
    for needed in LIGHT:
        floor = re.search(r">=([\d.]+)", str(needed.specifier))[1]
        assert needed.specifier == full[needed.name] or floor in full[needed.name], needed


def test_the_light_install_forwards_what_import_gives(light, shared, supersite, broker, tmp_path):
    (tmp_path / "supersite.toml").write_text(f"{broker.section}[web]\nenabled = false\n")
    file = shared / "photometer/AE33_AE33-S05-00503_20250305.dat"
    feed = [file, "--instrument", "photometer", "--timezone", "Europe/Berlin"]
    supersite("run", "--until-idle")
    service = subprocess.Popen([COMMAND, "run"], cwd=tmp_path)
    try:
        once = [*light, "forward", *feed, "--station", "live", "--once"]
        assert any(subprocess.run(once, cwd=tmp_path).returncode == 0 for _ in range(4))
    finally:
        service.terminate()
        service.wait()
    supersite("import", *feed, "--station", "file")
    live, imported = (
        supersite("export", "observations", "--station", name).stdout for name in ("live", "file")
    )
    assert live == imported and live.count("\n") > 1000


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        ("run", "run `pip install .`"),
        ("fit soc a.nc -o out", "run `pip install .`"),
        ("read a.csv", "pip install pyarrow"),
    ],
)
def test_the_light_install_says_what_it_lacks(light, tmp_path, args, advice):
    (tmp_path / "a.csv").write_text(TABLE)
    assert advice in refusal(light, tmp_path, *args.split())


@pytest.mark.parametrize(("opening", "library"), [(b"CDF\x01", "netCDF4"), (b"PAR1", "pyarrow")])
def test_the_light_install_names_the_library_of_a_format(light, broker, tmp_path, opening, library):
    (tmp_path / "supersite.toml").write_text(broker.section)
    (tmp_path / "a.bin").write_bytes(opening + bytes(28))
    once = [*light, "forward", "a.bin", "--station", "hill", "--instrument", "acsm", "--once"]
    done = subprocess.run(once, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode and f"its format needs a library: pip install {library}" in done.stderr


def test_the_light_install_reads_once_it_has_pyarrow(tmp_path):
    command = command_with_only([*LIGHT, Requirement("pyarrow")])
    (tmp_path / "a.csv").write_text(TABLE)
    table = subprocess.check_output([*command, "read", "a.csv"], cwd=tmp_path, text=True)
    assert table.splitlines()[1] == "2021-02-01T03:00:00Z,2021-02-01T04:00:00Z,9,,true"
    assert "run `pip install .`" in refusal(command, tmp_path, "read", "a.csv", "-o", "a.xlsx")


def test_a_missing_extra_is_named_and_other_work_goes_on(shared, supersite, tmp_path):
    plain = command_without(["pymc", "arviz", "pytensor", "roaring_landmask"])
    rows = (f"2021-02-01T{h:02}:00Z,{3 + h % 5},{1 + h % 3},{2 + h % 4}\n" for h in range(24))
    (tmp_path / "a.csv").write_text("time,oc,ec,so4\n" + "".join(rows))
    supersite("import", "a.csv", "--station", "hill")
    paths = shared / "trajectories/houstonaug300.0summer2010080100"
    for extra, *args in (
        ("pymc", "fit", "soc", "a.csv", "--groups", "none", "--sampler", "pymc", "-o", "out"),
        ("pymc", "refit", "--name", "again", "--sampler", "pymc"),
        ("trajectories", "report", "--trajectories", paths),
    ):
        assert f'pip install ".[{extra}]"' in refusal(plain, tmp_path, *args)
    subprocess.run([*plain, "refit", "--name", "again", "--workers", "1"], cwd=tmp_path, check=True)
