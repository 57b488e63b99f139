"""The installed package, and the pages that show it."""

import importlib.metadata
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_importing_loads_nothing_and_every_name_resolves():
    code = (
        "import sys, supersite; print([m for m in sys.modules if m.startswith('supersite.')]);"
        "from supersite.fit import soc; print({'numpy', 'pandas'} & sys.modules.keys());"
        "from supersite import *; print(supersite.__version__, open.__name__, fit.soc is soc)"
    )
    lines = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).splitlines()
    assert lines == ["[]", "set()", f"{importlib.metadata.version('supersite')} open True"]


def test_pyright_resolves_the_installed_names(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package, folder in project["tool"]["setuptools"]["package-dir"].items():
        target = tmp_path / package.replace(".", "/")
        shutil.copytree(ROOT / folder, target, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "script.py").write_text(
        "import supersite\n"
        "result = supersite.fit.soc(supersite.read('a.csv'), groups='none')\n"
        "reveal_type((supersite.open(), result, supersite.__version__))\n"
    )
    command = [sys.executable, "-m", "pyright", "--pythonpath", sys.executable, "script.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "tuple[Site, FitResult, str]" in done.stdout, done.stdout


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["generated"]().items():
        assert path.read_text("utf-8") == text, f"{path.name}: run `python docs/generate.py`"


def test_the_tutorial_goes_from_a_real_file_to_a_figure(shared, tmp_path, monkeypatch):
    shutil.copy(shared / "station/taichung-2021.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    page, names = (ROOT / "docs/tutorial.md").read_text("utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert [len(line.get_xdata()) for line in names["axes"].lines] == [24, 24]
    assert (tmp_path / "daily-cycle.png").exists() and (tmp_path / "taichung/report.html").exists()
