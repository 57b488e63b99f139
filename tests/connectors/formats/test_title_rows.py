"""Made-up tables whose titles are spread over two rows, or repeated."""

import pytest

from tests.connectors.formats.test_evidence import hourly


@pytest.mark.parametrize(("clock", "events"), [("Date,Time", 0), ("Date,Time", 40), (",", 8)])
@pytest.mark.parametrize("unit", ["Lpm", "x"])
def test_a_row_of_units_leaves_the_titles_above_it_in_force(read, clock, events, unit):
    text = f"Date,Time,Temp,Battery,Pump,Tilt,Shock\n{clock},C,V,{unit},g-unit,g-unit\n"
    text += "".join(f"2021-02-13,07:{n:02d}:00,,,,,\n" for n in range(events))
    text += "".join(f"2021-02-13,08:{n:02d}:00,21,3.9,2,0.1,0.2\n" for n in range(50))
    data = read(text).observations
    assert data.variables == ("temp", "Battery", "Pump", "Tilt", "Shock")
    assert data.values[-1].tolist() == [21, 3.9, 2, 0.1, 0.2]


@pytest.mark.parametrize("above", ["-,no2,no2,o3,o3", ",no2,,o3,", "time,no2,no2,o3,o3"])
def test_species_above_the_titles_are_joined_to_them(read, above):
    text = f"{above}\n" + hourly("C,N,C,N", "7,20,31,19", "8,20,32,19")
    assert read(text).observations.variables == ("no2: C", "no2: N", "o3: C", "o3: N")
    assert read(text, columns={"o3: C": "o3"}).observations.value("o3").tolist() == [31, 32]


def test_joined_titles_are_read_as_any_others(read):
    text = ",PM2.5,,PM10,\n" + hourly("mean,flag,mean,flag", "7,ok,31,invalid", "8,ok,32,ok")
    data = read(text).observations
    assert data.variables == ("pm25", "pm10")
    assert data.invalid.tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize(
    ("above", "titles", "noted"),
    [
        (",PM10,PM10", "north,south", True),
        (",PM10,PM2.5", "Zn,V", False),
        ("Species,NO2,O3", "a,b", False),
    ],
)
def test_titles_that_stand_alone_are_not_joined(read, above, titles, noted):
    reading = read(f"{above}\n" + hourly(titles, "0.1,0.2", "0.2,0.1"))
    assert reading.observations.variables == tuple(titles.split(","))
    assert ("PM10 stands above the titles" in str(reading.notes)) == noted


def test_the_note_on_a_repeated_title_gives_its_new_name(read):
    reading = read(hourly("tilt,tilt", "1,2", "1,3"))
    assert reading.observations.value("tilt (2)").tolist() == [2, 3]
    assert "a further column tilt is kept as tilt (2)" in reading.notes


def test_a_last_field_that_few_rows_fill_can_be_mapped_as_advised(read):
    text = hourly("pm25", "7.5,started", "8.5,", "9.5,", "6.5,")
    assert "map `column 3`" in str(read(text).problems)
    data = read(text, columns={"column 3": ""}).observations
    assert data.value("pm25").tolist() == [7.5, 8.5, 9.5, 6.5]
