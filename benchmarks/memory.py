"""Peak memory of whole commands on a 2-second PTR-MS of 300 masses: 6 hours beside 60.

    python -m benchmarks.memory [HOURS ...] [csv] [parquet] [hdf5] [files] [demo]

`files` is one HDF5 file an hour. `demo` is the demo's memory once its history is archived.
"""

import csv
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.rig import children_cpu_seconds
from supersite.connectors.data.times import HOUR, SECOND, wall_clock
from supersite.connectors.formats.parsing.clocks.stamps import IGOR_EPOCH
from tests.conftest import COMMAND

CADENCE, MASSES = 2 * SECOND, 21.022 + np.arange(300)
ROWS_AN_HOUR = HOUR // CADENCE
TOML = "[mqtt]\nenabled = false\n[stations.roof]\n"
FEED = ("--station", "roof", "--instrument", "ptrms")
COMMANDS = {
    "export, CSV": ["export", "observations", *FEED, "-o", "out.csv"],
    "export, Parquet": ["export", "observations", *FEED, "-o", "out.parquet"],
    "export, netCDF": ["export", "observations", *FEED, "--format", "netcdf", "-o", "out.nc"],
    "refit": ["refit", "--name", "again", "--workers", "1"],
    "verify": ["verify"],
    "backup": ["backup", "copy"],
    "report": ["report", "-o", "out.html"],
}
# The service's archive process does the same, where no command can be timed.
ARCHIVE = """
import pathlib
from supersite.connectors.data.times import wall_clock
from supersite.connectors.store import Store, archive, journal
store = Store(pathlib.Path("data"))
for feed, partition in archive.partitions(store):
    with store.transaction():
        store.samples.bring_in(feed, partition)
        store.partitions.mark_unsaved(feed, [partition.start], store.cursor + 1, 0)
archive.update_archive(store, journal.Journal(store.path), wall_clock(), everything=True)
"""


def hours_of(count):
    """The starts and values of each hour, up to the last whole one."""
    last, random = wall_clock() // HOUR * HOUR, np.random.default_rng(0)
    levels = random.lognormal(0, 1, len(MASSES))
    for hour in range(last - count * HOUR, last, HOUR):
        noise = random.lognormal(0, 0.2, (ROWS_AN_HOUR, len(MASSES)))
        yield np.arange(hour, hour + HOUR, CADENCE), levels * noise


def tables_of(count):
    for start, values in hours_of(count):
        table = {"time": np.datetime_as_string(start.astype("M8[us]"), "s", "UTC")}
        table |= {f"mz_{m:.3f}": own.round(4) for m, own in zip(MASSES, values.T, strict=True)}
        yield pa.table(table)


def write_csv(folder, count):
    with (folder / "ptrms.csv").open("wb") as file:
        for table in tables_of(count):
            options = pyarrow.csv.WriteOptions(include_header=not file.tell(), quoting_style="none")
            pyarrow.csv.write_csv(table, file, options)
    return ["ptrms.csv"]


def write_parquet(folder, count):
    with pyarrow.parquet.ParquetWriter(folder / "ptrms.parquet", next(tables_of(1)).schema) as file:
        for table in tables_of(count):
            file.write_table(table)
    return ["ptrms.parquet"]


def write_ionicon(path, hours, count):
    with h5py.File(path, "w") as file:
        file["TRACEdata/TraceInfo"] = [[b"%.3f" % mass for mass in MASSES]] * 3
        rows = count * ROWS_AN_HOUR
        times = file.create_dataset("SPECdata/Times", (rows, 4), "f8")
        traces = file.create_dataset("TRACEdata/TraceConcentration", (rows, len(MASSES)), "f4")
        for first, (start, values) in zip(range(0, rows, ROWS_AN_HOUR), hours, strict=False):
            jitter = np.random.default_rng(first).uniform(0, 0.005, ROWS_AN_HOUR)
            times[first : first + ROWS_AN_HOUR, 2] = (start - IGOR_EPOCH) / SECOND + jitter
            traces[first : first + ROWS_AN_HOUR] = values
    return path.name


def write_hdf5(folder, count):
    return [write_ionicon(folder / "ptrms.h5", hours_of(count), count)]


def write_files(folder, count):
    return [write_ionicon(folder / f"{n}.h5", [own], 1) for n, own in enumerate(hours_of(count))]


WRITERS = {"csv": write_csv, "parquet": write_parquet, "hdf5": write_hdf5, "files": write_files}


def tree(pid):
    yield pid
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from tree(child)


def megabytes(pid, field, file="status"):
    """Of a process and all that it has started."""
    total = 0
    for own in tree(pid):
        with suppress(OSError, IndexError):
            total += int(Path(f"/proc/{own}/{file}").read_text().partition(field)[2].split()[0])
    return total * 1024 / 1e6


def measured(folder, *command):
    """The sum of the processes' peaks in MB, and their CPU seconds."""
    peak, before = 0.0, children_cpu_seconds()
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(command, cwd=folder, stdout=said, stderr=said)
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid, "VmHWM:"))
            time.sleep(0.02)
        said.seek(0)
        assert process.returncode == 0, said.read().decode()
    return peak, children_cpu_seconds() - before


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*"))


def measure_mending(folder):
    """Each edit is of all samples, and the repair is of a lost store."""

    def run(*arguments):
        return measured(folder, COMMAND, *arguments)

    def undo_last():
        audit = subprocess.check_output([COMMAND, "export", "audit"], cwd=folder, text=True)
        return run("undo", [*csv.DictReader(audit.splitlines())][-1]["id"])

    figures = {"shift": run("shift", *FEED, "--by=-1h", "--reason", "clock")}
    figures["undo of shift"] = undo_last()
    figures["erase"] = run("erase", *FEED, "--reason", "leak")
    figures["undo of erase"] = undo_last()
    (folder / "data" / "store.db").unlink()
    return figures | {"repair": run("repair")}


def measure(kind, count, everything):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "supersite.toml").write_text(TOML)
        files = WRITERS[kind](folder, count)
        figures = {f"import, {kind}": measured(folder, COMMAND, "import", *files, *FEED)}
        whole, archive = size(folder / "data"), size(folder / "data/archive")
        print(f"{kind}, {count} h: {whole / 1e6:.0f} MB, {whole / archive:.2f} times its archive")
        if everything:
            for label, arguments in COMMANDS.items():
                figures[label] = measured(folder, COMMAND, *arguments)
                for path in folder.glob("out.*"):
                    path.unlink()
            figures["archiving"] = measured(folder, sys.executable, "-c", ARCHIVE)
            figures |= measure_mending(folder)
        return figures


def measure_demo():
    with tempfile.TemporaryDirectory() as name:
        command = [COMMAND, "demo"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=name, text=True, **pipes) as demo:
            try:
                assert any("now publish live" in line for line in demo.stderr or ())
                while not any(Path(name).rglob("*.parquet")):
                    time.sleep(1)
                time.sleep(45)
                peak, resident = (megabytes(demo.pid, field) for field in ("VmHWM:", "VmRSS:"))
                shared_once = megabytes(demo.pid, "Pss:", "smaps_rollup")
            finally:
                demo.terminate()
    print(f"demo: {resident:.0f} MB resident, {shared_once:.0f} with shared pages counted once,")
    print(f"and {peak:.0f} as the sum of its processes' peaks")


if __name__ == "__main__":
    lengths = [int(word) for word in sys.argv[1:] if word.isdigit()] or [6, 60]
    kinds = [word for word in sys.argv[1:] if not word.isdigit()] or [*WRITERS, "demo"]
    for at, kind in enumerate(kind for kind in kinds if kind != "demo"):
        results = [measure(kind, count, everything=not at) for count in lengths]
        for key, (first, _) in results[0].items():
            row = "".join("{:7.0f} MB {:6.1f} s".format(*figures[key]) for figures in results)
            print(f"{key:18}{row}   ratio {results[-1][key][0] / first:.2f}", flush=True)
    if "demo" in kinds:
        measure_demo()
