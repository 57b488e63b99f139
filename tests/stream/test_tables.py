"""The declarations. `tests/app/test_demo.py` holds them against the output of every method."""

import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.results import Results
from supersite.models.checks.closure import PAIRS
from supersite.stream.flow import product
from tests.declared import undeclared
from tests.stream.harness import Site

TABLES = product().tables


@pytest.mark.parametrize(
    ("table", "name", "unit", "label", "role"),
    [
        ("carbon", "poc_given_oc", "µg C/m³", "POC", "source"),
        ("carbon", "bic_so4", "1", "Sulfate as the tracer, BIC", "diagnostic"),
        ("oa_sources", "residual", "µg/m³", "Residual", "diagnostic"),
        ("oa_sources", "temp {x}", "µg/m³", "temp {x}", "source"),
        ("aligned", "gases.o3", "ppb", "Ozone", "value"),
        ("aligned", "levoglucosan", "", "levoglucosan", "value"),
        ("episodes", "st.2.o3", "ppb", "Ozone at st.2", "value"),
        ("episodes", "a.o3_mir", "1", "Ozone at a, increment ratio", "value"),
        ("episodes", "a.HOA", "µg/m³", "HOA at a", "value"),
        ("multitime_optics", "sea_salt_mac_880", "m²/g", "MAC of sea_salt at 880 nm", "value"),
        ("aging", "oh_filtered", "cm⁻³", "OH, filtered", "value"),
    ],
)
def test_a_column_has_its_unit_label_and_role(table, name, unit, label, role):
    column = TABLES[table].column(name)
    assert (column.unit, column.label, column.role) == (unit, label, role)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_chart_shows_declared_columns_of_one_unit(table):
    units = {column.name: column.unit for column in table.columns}
    assert units and set(table.headline) <= set(units)
    assert all(len({units[name] for name in chart.columns}) == 1 for chart in table.charts)


def test_every_pair_of_instruments_is_declared():
    assert all(TABLES["closure_daily"].column(name) for name in PAIRS)


def test_a_column_that_is_not_declared_is_found(tmp_path):
    store = Site(tmp_path).store
    data = Observations.of([0], [1], {"ph": [3.0], "novel": [1.0]})
    store.results.write(("water", "s", ""), (0, 1), Results.of(data, True, 1.0, {"why": ["x"]}))
    assert undeclared(store) == [("water", "novel"), ("water", "why")]
