"""The unit of a table's column."""

import re
from fnmatch import fnmatchcase

from ...connectors import catalogue
from ...connectors.catalogue import EXTINCTION, MASS, NUMBER

_OF_A_VARIABLE = re.compile(r"_(err|low|high|q25|q75|observed|filtered)$")
# By table, the patterns of the variables that the catalogue lacks. The first that fits counts.
_RESULTS = {
    "carbon": {"poc soc soc_* residual": MASS, "k1 k2 ratio_*": "1"},
    "water": {"alwc": MASS, "ph ph_isorropia": "1", "ionic_strength": "mol/kg"},
    "episodes": {"mean peak *.poc *.soc *OA": MASS, "hours": "h"},
    "oa_sources": {"*": MASS},
    "multitime_sources": {"*": MASS},
    "multitime_optics": {"*aae *share_*": "1", "*mac_*": "m²/g", "*babs_*": EXTINCTION},
    "aging": {"oh": NUMBER, "elapsed_s": "s"},
    "aging_model": {"oh": NUMBER, "elapsed_s": "s"},
}


def variable_of(column: str) -> str:
    """The variable whose unit a column shares.

    >>> variable_of("so4_err"), variable_of("so4_coverage")
    ('so4', 'so4_coverage')
    """
    return _OF_A_VARIABLE.sub("", column)


def unit_of(table: str, column: str) -> str:
    """The unit of a column of numbers in a stored table, or an empty text if it is not known."""
    if column.endswith("coverage"):
        return "1"
    variable = variable_of(column)
    for patterns, unit in _RESULTS.get(table, {}).items():
        if any(fnmatchcase(variable, pattern) for pattern in patterns.split()):
            return unit
    return catalogue.unit(variable)
