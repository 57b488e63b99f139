"""The unit of a table's column."""

import re

from ...connectors import catalogue
from ...stream.engine.columns import ONE
from ...stream.flow import product

_OF_A_VARIABLE = re.compile(r"_(err|low|high|q25|q75|observed)$")


def variable_of(column: str) -> str:
    """The variable whose unit a column shares.

    >>> variable_of("so4_err"), variable_of("so4_coverage")
    ('so4', 'so4_coverage')
    """
    return _OF_A_VARIABLE.sub("", column)


def unit_of(table: str, column: str) -> str:
    """The unit of a column of numbers in a stored table, or an empty text if it is not known."""
    if column.endswith("coverage"):
        return ONE
    if table == "capture":
        return "%"
    variable, declared = variable_of(column), product().tables.get(table)
    return (declared and declared.unit(variable)) or catalogue.unit(variable)
