"""Files that others wrote, against the answers that come with them."""

import numpy as np
import pandas as pd
import pytest

from supersite.connectors import catalogue
from supersite.connectors.formats import read_file, read_frame
from supersite.connectors.formats.feeds import Destination
from supersite.connectors.read_options import ReadOptions

UTC = ReadOptions(timezone="UTC")
SCANS = {
    "20250219.TXT": (17, 17, "2025-02-19 15:42:00"),
    "260317.txt": (47, 47, "2026-03-17 14:25:00"),
    "SMPS_3082001426002_20260205_174800.csv": (62, 62, "2026-02-05 17:48:02"),
    "Sample_SMPS.txt": (243, 8, "2018-02-27 10:17:02"),
    "boston_wintertime.txt": (4240, 0, "2016-11-22 15:20:48"),
    "mit_chamber_sample_column.txt": (97, 0, "2017-06-12 10:44:45"),
    "dm180411.sum": (144, 0, "2018-04-11 00:00:00"),
}


def first(times):
    return str(pd.Timestamp(times[0], unit="us").floor("s"))


@pytest.mark.parametrize(
    ("name", "rows", "start", "variable", "value"),
    [
        ("acsm/ACSM_JFJ*", 5, "2024-05-06 00:03:17", "org", 0.136156),
        ("acsm/Hyytiala_ACSM-140104_202201010052.txt", 1, "2022-01-01 00:22:05", "org", 0.494543),
        ("acsm/acsm_shortened.csv", 16, "2022-02-09 23:59:00", "so4", -0.170973),
        ("acsm/sgpaosacsmE13.b2.20230420.000109.nc", 51, "2023-04-19 23:33:09", "org", 1.99752),
        ("ocec/SLI_OCEC_20231210_001801_LCRes.csv", 23, "2023-12-10 01:00:01", "oc", 4.889569),
        ("photometer/AE33*0305.dat", 1440, "2025-03-05 00:00:00", "bc_880", -0.155),
        ("ptrms/viewer-export.txt", 1305, "2019-05-06 14:40:15", "signal_31.0183", 350),
        ("ptrms/Control2.h5", 47, "2019-07-02 10:00:11", "mz_17.026", 8.978237),
        ("exchange/ispra-filter-ocec.nas", 31, "2017-12-01 08:00:00", "oc", 3.11),
        ("exchange/kosetice-ocec.nas", 282, "2017-11-14 22:00:26", "oc", np.nan),
        ("exchange/ACTAMERICA*.ict", 1630, "2016-07-15 16:49:27", "JDAY", 197),
        ("network/tc-air_hourly2017.csv", 8784, "2016-12-31 16:00:00", "o3", 72 / 1.9953),
        ("network/beijing-dongsi-raw.csv", 2000, "2013-03-01 00:00:00", "wd", 337.5),
        ("station/taichung-2021.csv", 1416, "2021-02-01 00:00:00", "pm10", 84),
    ],
)  # fmt: skip
def test_reads_whole(shared, name, rows, start, variable, value):
    reading = read_file(next(shared.glob(name)), UTC)
    data = reading.observations
    assert (len(data), first(data.start), reading.problems) == (rows, start, ())
    assert data.value(variable)[0] == pytest.approx(value, rel=1e-4, nan_ok=True)


@pytest.mark.parametrize("name", SCANS)
def test_each_scan_integrates_to_its_own_total(shared, name):
    data = read_file(shared / "smps" / name, UTC).observations
    assert (len(data), data.invalid.any(axis=1).sum(), first(data.start)) == SCANS[name]
    bins = catalogue.members("dndlogdp", data.variables)
    # AIM rounds its diameters, and spaces them 64 to a decade.
    widths = np.gradient(np.log10(list(bins.values()))) if name.endswith(".sum") else 1 / 64
    total = (data.select(bins).values * widths).sum(axis=1)
    np.testing.assert_allclose(total, data.value("n_total"), rtol=0.01)


def test_k_puszta_equals_its_published_file(shared):
    local = ReadOptions(timezone="UTC+1")
    ours = read_file(shared / "ocec/20171128_kpuszta_LCRes.csv", local).observations
    published = read_file(shared / "ocec/20171128_kpuszta_ebas.nas").observations.select(["oc"])
    invalid = published.invalid[:, 0]
    assert invalid.sum() == 197
    np.testing.assert_array_equal(ours.invalid.all(axis=1), invalid)
    np.testing.assert_array_equal(ours.start, published.start)
    np.testing.assert_allclose(ours.end, published.end, rtol=0, atol=2e6)
    np.testing.assert_allclose(ours.value("oc")[~invalid], published.values[~invalid, 0], atol=5e-4)

    standard = read_file(shared / "ocec/20171128_kpuszta_Res.csv", local)
    np.testing.assert_array_equal(standard.observations.end, ours.end)
    assert standard.volume == "standard"
    relative = standard.observations.error("oc") / standard.observations.value("oc")
    stated = published.errors[:, 0] / published.values[:, 0]
    np.testing.assert_allclose(relative[~invalid], stated[~invalid], rtol=0.01)


def test_arm_spectra_keep_their_negative_cells(shared):
    data = read_file(shared / "acsm/sgpaosacsmC1.b1.20120601.002649.cdf").observations
    spectra = data.select(catalogue.members("org", data.variables)).masked()
    assert spectra.values.shape == (45, 121)
    assert (spectra.values < 0).mean() == pytest.approx(0.4, abs=0.02)
    assert (spectra.errors > 0).mean() > 0.99
    assert first(data.end) == "2012-06-01 00:26:49"
    assert (data.masked().value("no3") < 0).any()


def test_a_netcdf_file_cut_short_is_refused(shared, read):
    content = (shared / "acsm/sgpaosacsmC1.b1.20120601.002649.cdf").read_bytes()
    with pytest.raises(ValueError, match="cut short"):
        read(content[: len(content) // 2])


def test_cut_ae31_rows_are_reported_by_line(shared):
    reading = read_file(shared / "photometer/AE31_20240805.csv", UTC)
    assert len(reading.observations) == 279
    assert [problem.line for problem in reading.problems][:3] == [85, 86, 87]
    assert reading.problem_count == 6


def test_taichung_takes_oc_and_ec_from_one_split(shared):
    path = shared / "station/taichung-2021.csv"
    data, frame = read_file(path, UTC).observations, pd.read_csv(path)
    for name, title in {"oc": "O_OC", "ec": "O_EC", "so4": "SO42-", "temp": "AT"}.items():
        np.testing.assert_allclose(data.value(name), frame[title])


@pytest.mark.parametrize(
    ("name", "shape"),
    [("pmf/Dataset-Baltimore_con.txt", (630, 27)), ("chamber/16_11.xlsx", (2527, 6)),
     ("chamber/obs.xlsx", (45, 25)), ("oom/alpha-pinene.csv", (415, 2))],
)  # fmt: skip
def test_frames(shared, name, shape):
    assert read_frame(shared / name).shape == shape


@pytest.mark.parametrize(
    ("name", "kind", "start", "variable", "value", "invalid"),
    [
        ("small/ae36.csv", "photometer", "2025-03-15 00:00:00", "bc_880", 0.85, 1),
        ("small/ae36.csv", "photometer", "2025-03-15 00:00:00", "reference_pressure", 1013.25, 1),
        ("small/tca08_nanograms.csv", "ocec", "2022-10-14 00:00:00", "oc", 2, 0),
        ("small/nanoscan_dn.csv", "smps", "2023-09-14 13:40:00", "n_total", 1300, 0),
        ("small/nanoscan_dn.csv", "smps", "2023-09-14 13:40:00", "dndlogdp_11.5", 800, 0),
        ("small/aps_micrometres.txt", "aps", "2025-04-22 17:02:00", "dndlogdp_542", 32, 0),
        ("small/bin_range_titles.csv", "opc", "2019-08-13 12:40:00", "n_total", 2.52, 0),
        ("small/aim_semicolon_errors.csv", "smps", "2022-07-14 08:02:00", "n_total", 750, 20),
        ("small/xact_titles.csv", "xrf", "2024-12-31 22:00:00", "Fe", 0.6, 1),
        ("small/toa5_averages.dat", "weather", "2020-05-30 00:00:00", "rh", 61, 0),
        ("small/stop_column.txt", "acsm", "2017-09-21 09:00:00", "HOA", 0.5, 0),
        ("small/midnight_as_zero.csv", "pm", "2021-12-13 00:00:00", "pm25", 1301, 0),
        ("small/range_ampm.csv", "pm", "2021-12-13 22:00:00", "pm25", 5, 0),
        ("small/eea_daily.csv", "pm", "2021-01-11 23:00:00", "pm25", 10.5, 1),
        ("small/eea_validity.csv", "pm", "2022-01-14 00:00:00", "pm25", 14.5, 2),
        ("small/eea_validity.parquet", "pm", "2022-01-13 23:00:00", "pm25", 14.5, 2),
        ("small/letter_flags.csv", "gases", "2022-01-14 00:00:00", "co2", 420.1, 2),
        ("small/long_table.csv", "pm", "2018-01-01 00:00:00", "pm25", 6, 0),
        ("small/long_one_pollutant.csv", "pm", "2015-01-14 00:00:00", "pm25", 20, 0),
        ("small/long_station_columns.csv", "pm", "2017-01-13 15:00:00", "pm25", 40, 0),
        ("small/hours_as_columns.csv", "pm", "2019-01-14 00:00:00", "pm25", 10, 0),
        ("small/ukair_flat.csv", "pm", "2020-01-14 00:00:00", "pm25", 21.5, 0),
        ("small/opc_oadate.csv", "pm", "2021-03-15 12:00:00", "pm25", 5.2, 0),
        ("small/marga_gaseous_titles.csv", "marga", "2022-02-14 00:00:00", "nh3", 4.01, 0),
        ("small/ebas_ozone_two_units.nas", "gases", "2021-03-01 00:00:00", "o3", 40, 0),
        ("small/ebas_sulphate_two_units.nas", "filter", "2021-03-01 00:00:00", "so4", 3, 0),
        ("small/ict_seconds_past_midnight.ict", "gases", "2021-03-14 01:00:00", "o3", 31, 0),
        ("small/base_time_only.nc", "acsm", "2021-03-14 00:00:00", "so4", 1, 0),
        ("more/aurora.csv", "nephelometer", "2025-01-01 00:00:00", "bscat_525", 185.67, 17),
        ("more/tsi3563.dat", "nephelometer", "2024-06-14 10:59:00", "bscat_450", 54.84, 0),
        ("more/bc1054.csv", "photometer", "2025-02-03 00:10:00", "bc_880", 0.6562, 1),
        ("more/ma200.csv", "photometer", "2022-12-01 06:20:00", "sample_flow", 0.14965, 1),
        ("more/grimm.txt", "opc", "2019-08-13 12:40:00", "n_total", 2.905, 0),
        ("more/tsi-ops.csv", "opc", "2023-10-23 13:31:34", "n_total", 0.9831, 0),
        ("more/tsi-cpc.txt", "cpc", "2023-08-14 11:28:25", "n_total", 16157, 0),
        ("more/houmerged*", "smps", "2022-07-31 23:30:00", "dndlogdp_10.5551", 480.386, 5),
        ("more/maraosmet*", "weather", "2018-02-01 00:00:00", "pressure", 988.1, 0),
        ("more/teom-usb.csv", "pm", "2024-12-31 23:54:47", "pm", 32.1106, 0),
        ("more/london-air.csv", "pm", "2020-01-01 00:00:00", "pm10", 39.5, 0),
        ("more/taiwan-hsinchu.csv", "gases", "2018-12-31 16:00:00", "o3", 33, 13),
    ],
)  # fmt: skip
def test_gives_its_instrument_the_right_value(
    shared, tmp_path, name, kind, start, variable, value, invalid
):
    options = ReadOptions(kind, "UTC")
    reading = read_file(next(shared.glob(name)), options)
    station = next(iter(reading.stations)) if len(reading.stations) > 1 else "here"
    data = Destination(kind, options, tmp_path, station).feeds(reading)[0][station]
    assert (first(data.start), data.invalid.any(axis=1).sum()) == (start, invalid)
    assert data.value(variable)[0] == pytest.approx(value, rel=1e-4)
    assert not reading.problems
