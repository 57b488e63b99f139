"""Units, statuses, stamps and titles: what a file shows is never passed over."""

import netCDF4
import numpy as np
import pandas as pd
import pytest

from supersite.connectors.formats import read_file, read_profile_frame
from supersite.connectors.formats.feeds import Destination
from supersite.connectors.read_options import ReadOptions
from tests.sample_files import SAMPLES


def hourly(header, *rows):
    return f"time,{header}\n" + "".join(f"2021-02-13 {n:02d}:00,{r}\n" for n, r in enumerate(rows))


def clock(times):
    return pd.to_datetime(times, unit="us").strftime("%Y-%m-%d %H:%M").tolist()


@pytest.mark.parametrize(
    ("title", "cell", "unit", "value"),
    [("bc_880", 850, "ng/m3", 0.85), ("OC", 2000, "ng/m3", 2), ("Pb", 18, "ng/m3", 0.018),
     ("PM2.5", 0.012, "mg/m3", 12), ("o3", 0.03, "ppm", 30), ("co", 200, "ppb", 0.2)],
)  # fmt: skip
def test_numbers_that_air_cannot_hold_are_refused_until_their_unit_is_given(
    read, title, cell, unit, value
):
    text = hourly(title, cell, cell, cell)
    with pytest.raises(ValueError, match=f'"{title}" = "{unit}"'):
        read(text)
    assert read(text, units={title: unit}).observations.values[0, 0] == pytest.approx(value)


def test_numbers_that_fit_one_unit_are_converted(read):
    data = read(hourly("Pressure,Temp", "101325,293.15", "101325,293.15")).observations
    np.testing.assert_allclose(data.values[0], [1013.25, 20])


@pytest.mark.parametrize(
    ("title", "name"),
    [("Daily Mean PM2.5 Concentration", "pm25"), ("gaseous ammonia", "nh3"), ("BC6", "bc_880"),
     ("Nitrogen dioxide (NO2)", "no2"), ("PM_10.000", "pm10"), ("PM10", "pm10"), ("Fe 26", "Fe"),
     ("temp_mean", "temp"), ("wdir_vec_mean", "wd"), ("AirTC_Avg", "temp"), ("P_Avg", "P_Avg"),
     ("Volatile PM10", "Volatile PM10"), ("PM2.5_24h", "PM2.5_24h"), ("Temp_Max", "Temp_Max"),
     ("Daily Max 8-hour Ozone Concentration", "Daily Max 8-hour Ozone Concentration")],
)  # fmt: skip
def test_words_around_a_name(read, title, name):
    assert read(hourly(title, 1, 1), gases_in="ppb").observations.variables == (name,)


def test_an_error_may_have_a_unit_of_its_own(read):
    data = read(hourly("Fe (ng/m3),Fe Uncert (%),Zn (ug/m3),Zn Unc (ng/m3)", *["600,10,1,40"] * 2))
    np.testing.assert_allclose(data.observations.errors[0], [0.06, 0.04])


def test_an_xact_has_elements_with_their_errors(read):
    data = read(SAMPLES["xact"].text(3)).observations
    assert data.variables == ("Fe", "K", "Ca", "Zn", "Y 39 (ng/m3)", "Pb")
    assert (data.errors > 0).all() and (data.error("Fe") < 0.09).all()


@pytest.mark.parametrize(
    ("title", "sound", "faulty"),
    [("Validity", 2, -1), ("Status", "OK", "Calibration"), ("QC Name", "Valid", "Suspect"),
     ("Flag", "O", "K"), ("Flag", 0, 999), ("Sample Type", "Ambient", "Field Blank"),
     ("is_valid", "True", "False"), ("Status", "P ugm-3", "S ugm-3"), ("flags", "", "invalid")],
)  # fmt: skip
def test_known_status_codes(read, title, sound, faulty):
    data = read(hourly(f"PM10,{title}", f"5,{sound}", f"6,{faulty}")).observations
    assert (data.variables, data.invalid[:, 0].tolist()) == (("pm10",), [False, True])


@pytest.mark.parametrize(("title", "one", "other"), [("Flag", "a", "b"), ("QC", 1, 4)])
def test_unknown_status_codes_are_asked_for(read, title, one, other):
    text = hourly(f"o3,{title}", f"30,{one}", f"31,{other}")
    with pytest.raises(ValueError, match=f"{title} has codes of unknown meaning: {one}, {other}"):
        read(text)
    data = read(text, flags={str(one): "valid", "*": 699}).observations
    assert data.flags[699][:, 0].tolist() == [False, True]
    assert not read(text, columns={title: ""}).observations.flags


@pytest.mark.parametrize("titles", ["O3,O3_flag,NO,NO flag", "O3,Status,NO,Status"])
def test_a_status_may_belong_to_one_column(read, titles):
    data = read(hourly(titles, "30,ok,1,bad", "30,bad,1,ok"), gases_in="ppb").observations
    assert data.invalid.tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize(
    ("header", "stamps", "options"),
    [
        ("time", ["2021-03-14 01:00 CET", "2021-03-14 03:00 CEST"], {}),
        ("time", ["2021-03-14 08:00 CST", "2021-03-14 09:00 CST"], {"timezone": "Asia/Taipei"}),
        ("Time (EST)", ["2021-03-13 19:00", "2021-03-13 20:00"], {}),
        ("Date (LST)", ["2021-03-14 10:00", "2021-03-14 11:00"], {"timezone": "Australia/Sydney"}),
        ("date,time", ["210314,00:00", "210314,01:00"], {}),
        ("yymmdd,hhmm", ["210314,0000", "210314,0100"], {}),
        ("time", ["21-03-14 00:00", "21-03-14 01:00"], {"date_order": "ymd"}),
        ("time", ["21/03/13 23:00", "21/03/14 00:00"], {"timezone": "UTC-1"}),
        ("Start date: 13/03/2021\ntime", ["23:00:00", "00:00:00"], {"timezone": "UTC-1"}),
        ("date,time", ["14/03/2021,12am - 1am", "14/03/2021,1:00 AM - 2:00 AM"], {}),
        ("time", [f"14.03.2021 0{n}:00 - 14.03.2021 0{n + 1}:00" for n in (0, 1)], {}),
        ("Filter_End_Time", ["2021-03-14 01:00", "2021-03-14 02:00"], {}),
        ("year,month,day,time", ["2021,3,14,00:00", "2021,3,14,01:00"], {}),
    ],
)  # fmt: skip
def test_stamps(read, header, stamps, options):
    data = read(f"{header},PM10\n" + "".join(f"{s},5\n" for s in stamps), **options).observations
    assert clock(data.start) == ["2021-03-14 00:00", "2021-03-14 01:00"]
    assert clock(data.end)[1] == "2021-03-14 02:00"


def test_an_abbreviation_of_several_zones_is_asked_for(read):
    with pytest.raises(ValueError, match="IST stands for several"):
        read("time,PM10\n2021-03-14 01:00 IST,5\n")


def test_midnight_opens_a_day_that_runs_backwards_or_is_followed_by_another_station(read):
    hours = [f"2021-03-14,{hour:02d}:00" for hour in range(24)]
    backwards = read("date,time,PM10\n" + "".join(f"{h},5\n" for h in hours[::-1]))
    rows = [f"a,{hour},5\n" for hour in hours[5:]] + [f"b,{hour},5\n" for hour in hours]
    two = read("site,date,time,PM10\n" + "".join(rows))
    assert clock(backwards.observations.start) == clock(two.stations["b"].start)
    assert clock(two.stations["b"].start)[0] == "2021-03-14 00:00"


def test_arm_says_in_an_attribute_that_stamps_are_ends(tmp_path):
    with netCDF4.Dataset(tmp_path / "met.nc", "w") as file:
        file.averaging_interval_comment = "The time indicates the end of the averaging interval."
        file.createDimension("time", 2)
        for name, unit, values in [
            ("time", "seconds since 2021-03-14 00:00:00 0:00", [60, 120]),
            ("atmos_pressure", "kPa", [98.5, 98.6]),
            ("qc_atmos_pressure", "1", [0, 2]),
        ]:
            file.createVariable(name, "f8", ("time",))[:] = values
            file[name].units = unit
        file["qc_atmos_pressure"].setncatts({"flag_masks": [1, 2], "flag_meanings": "odd stuck"})
        file["qc_atmos_pressure"].flag_assessments = "Indeterminate Bad"
    data = read_file(tmp_path / "met.nc").observations
    assert (clock(data.start)[0], data.value("pressure")[0]) == ("2021-03-14 00:00", 985)
    assert data.invalid[:, 0].tolist() == [False, True]


@pytest.mark.parametrize(
    ("waves", "minutes"), [("t_stop", 30), ("end_time", 30), ("t_start t_stop", 20)]
)
def test_igor_stop_times(read, waves, minutes):
    ends = np.array([1800, 3600]) + 3698524800
    rows = [f"{end - 1200} {end} 1" if " " in waves else f"{end} 1" for end in ends]
    data = read("\n".join(["IGOR", f"WAVES {waves} Org", "BEGIN", *rows, "END"])).observations
    assert clock(data.end) == ["2021-03-14 00:30", "2021-03-14 01:00"]
    assert ((data.end - data.start) / 60e6).tolist() == [minutes] * 2


def test_ionicon_traces_that_were_processed_come_first(tmp_path):
    import h5py

    with h5py.File(tmp_path / "run.h5", "w") as file:
        file["SPECdata/Times"] = [[n, n, 3696019200.0 + n, n] for n in range(2)]
        file["TRACEdata/TraceInfo"] = [[b"0"], [b"a"], [b"59.049"]]
        file["TRACEdata/TraceConcentration"] = np.ones((2, 1))
        file["PROCESSED/TraceData/ConcentrationsInfo"] = [b"m69.07 (isoprene)", b"m59.049 (x)"]
        file["PROCESSED/TraceData/ConcentrationsData"] = [[2.0, 3.0], [4.0, 5.0]]
    assert read_file(tmp_path / "run.h5").observations.value("mz_59.049").tolist() == [3, 5]


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        (hourly("0.316,1.0,3.162", "1,2,3", "1,2,3"), "dndlogdp_1000", 2),
        (hourly("10,31.62,100,Total Conc", "1,2,3,6", "1,2,3,6"), "dndlogdp_100", 6),
        (hourly("10,31.62,100,Total Conc", "1,2,3,3", "1,2,3,3"), "dndlogdp_100", 3),
        (hourly(">0.1 µm,>1 µm,>10 µm", "9,2,0", "9,2,0"), "dndlogdp_316.2", 7),
    ],
)
def test_diameters_and_weights_follow_the_evidence(read, text, name, value):
    assert read(text, kind="opc").observations.value(name)[0] == pytest.approx(value, rel=1e-3)


def test_aerodynamic_diameters_do_not_go_into_an_smps(read, tmp_path):
    titles = "Sample Time,60\nSample #,Date,Start Time,Aerodynamic Diameter,"
    titles += "<0.523,0.542,0.583,Total Conc."
    row = "\n1,04/22/25,17:00:00,dN/dlogDp,9,2,3,57.5(#/cm3)"
    reading = read(titles + row)
    assert reading.observations.values.tolist() == [[2, 3, 57.5]]
    with pytest.raises(ValueError, match="of kind aps, not smps"):
        Destination("smps", ReadOptions("smps"), tmp_path, "here").feeds(reading)
    with pytest.raises(ValueError, match="dM/dlogDp"):
        read(titles + row.replace("dN", "dM"))


def test_a_mass_monitor_never_assumes_its_size_cut(read, tmp_path):
    text = "Time,Conc(mg/m3),Qtot(m3),RH(%),E,F,T\n"
    text += "01/30/08 16:00,0.084,0.834,30,0,0,0\n01/30/08 17:00,0.985,0.8,30,0,1,0\n"
    feeds, notes = Destination("pm", ReadOptions("pm"), tmp_path, "here").feeds(read(text))
    assert feeds["here"].value("pm")[0] == pytest.approx(84) and "size cut" in notes[0]
    assert clock(feeds["here"].start)[0] == "2008-01-30 15:00"
    assert feeds["here"].invalid[:, 0].tolist() == [False, True]
    assert read(text, size_cut="pm10").observations.variables[0] == "pm10"
    named = Destination("pm", ReadOptions("pm"), tmp_path, "here", "pm25").feeds(read(text))
    assert named[0]["here"].variables[0] == "pm25"


def test_an_import_with_no_variable_of_its_kind_says_so(read, tmp_path):
    target = Destination("acsm", ReadOptions("acsm"), tmp_path, "here")
    assert "none of HOA is a variable of kind acsm" in target.feeds(read(hourly("HOA", 1, 2)))[1][0]


@pytest.mark.parametrize(
    "ions", [("C2H3O", "C3H7", "CO2+", "C2H4O"), (43.018, 43.055, 43.99, 44.026)]
)
def test_high_resolution_profiles_are_summed_to_unit_mass(tmp_path, ions):
    rows = "".join(f"{ion},{n / 10}\n" for n, ion in enumerate(ions, 1))
    (tmp_path / "hr.csv").write_text("ion,HOA\n" + rows)
    frame = read_profile_frame(tmp_path / "hr.csv")
    assert frame["variable"].tolist() == ["org_43", "org_44"]
    np.testing.assert_allclose(frame["HOA"], [0.3, 0.7])


def test_an_empty_value_column_beside_a_filled_one_is_refused(read):
    text = hourly("parameter,value,value_final", "PM25,,14", "PM25,,8", "PM25,,5")
    with pytest.raises(ValueError, match="which of value, value_final holds the value"):
        read(text)
    assert read(text, columns={"value_final": "value"}).observations.values[0, 0] == 14


def test_pangaea_titles_keep_their_unit_before_a_remark(read):
    data = read(hourly("[SO4]2- [ng/m**3] (Ion chromatography)", 3000, 4000)).observations
    assert (data.variables, data.values[0, 0]) == (("so4",), 3)


def test_an_aurora_ne_gives_its_means_and_flags_its_checks(read):
    titles = "Sigma 1 min Average 525nm Fullscatter (Mm-1),Sigma Kalman Filtered 525nm Fullscatter"
    data = read(hourly(f"Period,Operation,{titles}", "60,0,12,13", "60,1,0,9")).observations
    assert (data.variables, data.values[0, 0]) == (("bscat_525",), 12)
    assert data.invalid[:, 0].tolist() == [False, True]


def test_a_blank_among_samples_is_invalid(read):
    data = read(hourly("Sample ID,so4", "F1,2", "Field blank 1,0.1", "blank corrected,3"))
    assert data.observations.invalid[:, 0].tolist() == [False, True, False]


def test_rows_of_several_size_cuts_are_not_one_series(read):
    text = hourly("Size,so4", "PM10,2", "PM2.5,1", "PM10,3", "PM2.5,1")
    with pytest.raises(ValueError, match="several size cuts"):
        read(text)
    assert len(read(text, columns={"Size": "station"}).stations) == 2


@pytest.mark.parametrize(
    "cuts", [("PM2.5", "PM10"), ("2.5", "10", "37.5"), ("2.5e0", "10 µm"), ("pm25", "PM10-2.5")]
)
def test_the_size_cut_chooses_the_rows(read, cuts):
    text = "date,Size,so4\n" + "".join(
        f"2021-02-{day},{cut},{day + n}\n" for day in (13, 16) for n, cut in enumerate(cuts)
    )
    with pytest.raises(ValueError, match="`size_cut`"):
        read(text)
    assert read(text, size_cut="pm2.5").observations.values.tolist() == [[13], [16]]
    with pytest.raises(ValueError, match="names only"):
        read(text, size_cut="pm1")


def test_a_row_with_no_size_cut_is_reported(read):
    reading = read(hourly("Cut,so4", "PM2.5,4", "PM10,5", ",6"), size_cut="pm10", interval="1h")
    assert list(map(str, reading.problems)) == ["line 4: no size cut; row left out"]


def test_columns_that_choose_no_rows(read):
    readings = hourly("Inlet,so4", "2.5,4", "10.0,5", "7.3,6", "8.1,7")
    assert read(readings).observations.value("so4").tolist() == [4, 5, 6, 7]
    cyclone = hourly("Inlet,so4", "PM10 head + PM2.5 cyclone,4", "PM2.5,5")
    assert read(cyclone, size_cut="pm2.5").observations.value("so4").tolist() == [4, 5]
    long = "date,matrix,parameter,value\n2021-02-13,pm25,OC,3\n2021-02-13,pm10,so4,2\n"
    assert read(long).observations.values.tolist() == [[3, 2]]
    with pytest.raises(ValueError, match="several size cuts"):
        read(long.replace("OC", "so4"))
