"""python -m benchmarks.sources [METHOD ...] [--held-out | --records A,B | --sites SERIES ...]"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.sources import library, records, scoring
from benchmarks.sources.methods import METHODS

DRAWS = 5
"""Records for each stretch of a site, which differ in drift, noise and tracers."""
LAUNCH = """
from pathlib import Path
from supersite.app.cli import main
from supersite.models.sources import library
library.STATISTICS = Path("library.json")
main()
"""
"""The command, with a prior that has not seen the record's own profiles."""


def run(record, method, command, folder):
    arguments = [*command, *METHODS[method](record), "-o", method]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        return {"miss": None, "found": done.stderr.strip().splitlines()[-1]}
    return scoring.score(record.truth, *scoring.read_answer(Path(folder, method)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help=f"any of {', '.join(METHODS)} [default: all]")
    parser.add_argument("--held-out", action="store_true", help="the third kept for the end")
    parser.add_argument("--records", help="names, with commas")
    parser.add_argument("--sites", nargs="+", type=Path, help=records.at_site.__doc__)
    parser.add_argument("--command", help="another release's `supersite`")
    args = parser.parse_args()
    names = records.HELD_OUT if args.held_out else records.DEVELOPMENT
    chosen = map(records.load, args.records.split(",") if args.records else names)
    if args.sites:
        chosen = (records.at_site(path, draw) for path in args.sites for draw in range(DRAWS))
    rows = []
    for record in chosen:
        with tempfile.TemporaryDirectory() as folder:
            record.write(folder)
            library.write(Path(folder, "library.json"), without=record.own_profiles)
            command = [args.command] if args.command else [sys.executable, "-c", LAUNCH]
            for method in args.methods or METHODS:
                rows.append({"record": record.name, "method": method})
                rows[-1] |= run(record, method, command, folder)
                shown = (f"{v:.1f}" if isinstance(v, float) else v for v in rows[-1].values())
                print(*shown, record.traits, sep="\t", flush=True)
    for method, scores in pd.DataFrame(rows).groupby("method", sort=False):
        print(f"{method}: {scoring.summary(scores)}")


if __name__ == "__main__":
    main()
