import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# As the command does. Tests run side by side, and BLAS's threads would wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

pytest_plugins = ["tests.servers", "tests.running"]

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
COMMAND = str(Path(sys.executable).with_name("supersite"))


def require(found, what):
    """Skip on a user's machine, and fail in CI, when something a test needs is absent."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not available")
    return found


@pytest.fixture(autouse=True)
def _no_secrets():
    """Neither the user's own, such as alert URLs, nor those that an earlier `.env` loaded."""
    for name in [name for name in os.environ if name.startswith("SUPERSITE_")]:
        del os.environ[name]


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data files."""
    require(SHARED.is_dir(), "../shared/data")
    return SHARED


@pytest.fixture
def supersite(tmp_path):
    """Run the installed command in the test's folder. It must succeed unless `fails` is set."""

    def run(*args, fails=False, env=None):
        done = subprocess.run(
            [COMMAND, *map(str, args)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert bool(done.returncode) == fails, done.stderr
        return done

    return run
