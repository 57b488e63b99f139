"""Aerosol water and acidity, beside the ions that they follow from."""

from ....stream.methods.water.tables import WATER
from ...report.site.view import View, declared_charts

VIEWS = (View("composition", "Composition", 35, [declared_charts(WATER)], [WATER]),)
