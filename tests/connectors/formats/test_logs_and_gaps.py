"""Made-up logs of instruments, downloads with most rows missing, and mixed tables."""

import pandas as pd
import pytest

from supersite.connectors.formats.feeds import Destination
from supersite.connectors.read_options import ReadOptions
from tests.connectors.formats.test_evidence import clock, hourly

MINUTE = 60 * 10**6


def openaq(minutes):
    times = pd.Timestamp("2021-03-14") + pd.to_timedelta(minutes, unit="min")
    return "location,city,country,utc,parameter,value,unit\n" + "".join(
        f"Hill,Town,IN,{time:%Y-%m-%dT%H:%M}:00Z,pm25,7,µg/m³\n" for time in times
    )


def lengths(reading):
    data = reading.stations["hill"]
    return ((data.end - data.start) // MINUTE).tolist()


def test_scattered_quarter_hours_last_a_quarter_of_an_hour(read):
    text = openaq([15, 120, 195, 540, 555, 690, 885])
    assert lengths(read(text)) == [15] * 7
    assert lengths(read(text, interval="5min")) == [5] * 7


def test_a_station_that_changes_its_cadence_keeps_both(read):
    found = lengths(read(openaq([*range(0, 2400, 60), *range(2400, 3000, 15)])))
    assert (found[0], found[-1]) == (60, 15)


def test_an_ae33s_records_in_a_terminals_log(read):
    def record(minute):
        times = f"3/14/2021 1:0{minute}:00 PM|3/14/2021 1:0{minute + 1}:00 PM"
        row = f"AE33-S01-00001|{minute}|{times}|1|1/1/2021 1:00:00 AM|" + "9|8|7|" * 7
        row += "1|2|3|" * 5 + "400|500|600|1|2|3|" + "0.003|" * 7
        return row + "10|101325|21.1|3600|1400|5000|30|41|31|0|10|10|0|0|12|68|1|300|1\n"

    setup = "AE33>AE33-S01-00001|1|AE33-S01-00001|1/1/2021 1:00:00 AM" + "|1" * 70 + "\n"
    reading = read(f"FETCH Data 1\nAE33>AE33>{record(1)}AE33>{record(2)}{record(3)}{setup}AE33>\n")
    data = reading.observations
    assert data.value("bc_880").tolist() == pytest.approx([0.6] * 3)
    assert clock(data.start)[0] == "2021-03-14 13:01"
    assert [problem.line for problem in reading.problems] == [1, 5, 6]


def test_a_upas_log(read):
    text = (
        "PARAMETER,VALUE,UNITS/NOTES\nLogInterval,60,(s)\n\nSAMPLE LOG\n"
        "DateTime,DateTime,DateTime,Atmo,PMSensor,PMSensor,PMSensor\n"
        "SampleTime,DateTimeUTC,DateTimeLocal,AtmoT,PM2_5MC,PM2_5MCVar,PM2_5NC\n"
        "(HH:MM:SS),(UTC),(Local),(C),(ug*m^-3),(ug*m^-3),(#*cm^-3)\n"
    ) + "".join(
        f"0:0{n}:00,2021-03-14T12:0{n}:00,2021-03-14T08:0{n}:00,21.5,7.5,0.1,50\n"
        for n in (1, 2, 3)
    )
    data = read(text, timezone="America/New_York").observations
    assert dict(zip(data.variables, data.values[0], strict=True)) == {"temp": 21.5, "pm25": 7.5}
    assert clock(data.start)[0] == "2021-03-14 12:00"


@pytest.mark.parametrize(
    ("titles", "name"), [("Org,SO4", "bc_880"), ("NO3,SO4", "BC"), ("Org,Fe", "BC")]
)
def test_black_carbon_beside_an_acsms_species_is_a_photometers(read, titles, name):
    data = read(hourly(f"{titles},BC", *["5.5,0.5,1.5"] * 3)).observations
    assert data.value(name).tolist() == [1.5] * 3


def test_pollutants_under_a_portuguese_title_are_not_merged(read):
    text = "estacao,poluente,time,indice,lon\n" + "".join(
        f"Hill,{gas},2021-03-14 0{hour}:00,12,-47.5\n" for gas in ("O3", "NO2") for hour in (2, 3)
    )
    with pytest.raises(ValueError, match="each row names its pollutant"):
        read(text)


@pytest.mark.parametrize("station", [None, "hill"])
def test_unknown_titles_of_a_monitor_are_refused_with_their_remedy(read, tmp_path, station):
    reading = read(hourly("site,fine,coarse", *["Hill,5,9"] * 3))
    with pytest.raises(ValueError, match="among fine, coarse: map its `columns`") as refusal:
        Destination("pm", ReadOptions("pm"), tmp_path, station).feeds(reading)
    assert "None" not in str(refusal.value)


def test_scattered_rows_of_a_wide_table_whose_stamps_wander(read):
    stamps = ["01:02:06", "01:22:05", "01:42:06", "01:52:06", "02:32:05", "02:52:06"]
    text = "Country,City,PM2.5,sensorType,Date\n" + "".join(
        f"AU,{city},7,reference grade,2021-03-14T{stamp}Z\n"
        for city in ("Hill", "Vale")
        for stamp in stamps
    )
    reading = read(text)
    assert lengths(reading) == [10] * 6
    assert any("scattered" in note for note in reading.notes)
