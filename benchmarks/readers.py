"""CPU time of each reader beside `pandas.read_csv` on a plain table with the same cells.

python -m benchmarks.readers [--days N] [FORMAT...]
"""

import argparse
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from supersite.connectors.formats import read_file
from supersite.connectors.formats.reading import MAX_COLUMNS
from supersite.connectors.read_options import ReadOptions
from tests.sample_files import SAMPLES, aim_by_row

OPTIONS = ReadOptions(timezone="Asia/Taipei")


def seconds(work):
    """The best of three runs, or of as many as fit into half a second."""
    times = []
    while len(times) < 3 or sum(times) < 0.5:
        begun = time.process_time()
        work()
        times.append(time.process_time() - begun)
    return min(times)


def as_plain_table(name, sample, rows, text):
    """The file's rows of data, with nothing around them for pandas to trip over."""
    lines = (aim_by_row(rows, sample.step) if name == "aim_by_column" else text).splitlines()
    if name == "igor":
        lines = [line.strip() for line in lines if line.count("\t") == 70]
    else:
        lines = lines[-rows:]
    separator = next((mark for mark in "\t;," if mark in lines[0]), " ")
    table = re.sub(" +", " ", "\n".join(lines)) if name == "helsinki_sum" else "\n".join(lines)
    return table, {"sep": separator, "decimal": "," if separator == ";" else ".", "header": None}


def measure(name, days, folder):
    sample = SAMPLES[name]
    rows = days * 86400 // sample.step
    if name == "aim_by_column":
        rows = min(rows, MAX_COLUMNS - 1)
    text = sample.text(rows)
    table, layout = as_plain_table(name, sample, rows, text)
    (folder / "file").write_text(text, "utf-8")
    (folder / "table").write_text(table, "utf-8")
    del text, table
    return compare(rows, folder, layout)


def write_netcdf(path, seconds, values):
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("time", len(seconds))
        file.createDimension("amus", values.shape[1])
        file.createVariable("time", "f8", ("time",))[:] = seconds
        file["time"].units = "seconds since 2021-01-01 00:00:00"
        file.createVariable("amus", "f4", ("amus",))[:] = 12 + np.arange(values.shape[1])
        file.createVariable("org_mx", "f4", ("time", "amus"))[:] = values


def write_hdf5(path, seconds, values):
    with h5py.File(path, "w") as file:
        file["SPECdata/Times"] = np.tile(3.7e9 + seconds[:, None], 4)
        file["TRACEdata/TraceInfo"] = np.tile(21.0 + np.arange(values.shape[1]), (3, 1))
        file["TRACEdata/TraceConcentration"] = values.astype(np.float32)


BINARY = {"netcdf": (write_netcdf, 1800, 120), "hdf5": (write_hdf5, 60, 40)}
"""Each format's writer, seconds a row and columns."""


def measure_binary(name, days, folder):
    write, step, width = BINARY[name]
    times = np.arange(0, days * 86400, step)
    values = np.random.default_rng(0).lognormal(size=(len(times), width)).round(4)
    write(folder / "file", times, values)
    pyarrow.csv.write_csv(pa.table({str(n): c for n, c in enumerate(values.T)}), folder / "table")
    return compare(len(times), folder, {})


def compare(rows, folder, layout):
    ours = seconds(partial(read_file, folder / "file", OPTIONS))
    peer = seconds(partial(pd.read_csv, folder / "table", **layout))
    return f"{rows:8d} {ours * 1000:8.1f} {ours / peer:6.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=[*SAMPLES, *BINARY])
    parser.add_argument("--days", type=int, default=365)
    arguments = parser.parse_args()
    print(f"{'':14}{'one day':>24}{f'{arguments.days} days':>24}")
    print(f"{'format':14}" + f"{'rows':>8} {'ms':>8} {'ratio':>6}" * 2)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.formats:
            run = measure_binary if name in BINARY else measure
            figures = (run(name, days, Path(folder)) for days in (1, arguments.days))
            print(f"{name:14}" + "".join(figures), flush=True)


if __name__ == "__main__":
    main()
