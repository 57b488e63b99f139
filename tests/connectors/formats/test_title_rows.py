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
