"""Oxygenated organic molecules by precursor and volatility."""

from ....stream.methods.oom.tables import OOM
from ...report.document import Report
from ...report.site.place_view import PlaceView
from ...report.site.view import View, declared_charts


def training(report: Report, shown: PlaceView) -> None:
    if lists := sorted(set(shown.rows(OOM).label("training"))):
        report.text(f"The classifier was trained on a {' and '.join(lists)} list.")


VIEWS = (View("oom", "OOM", 60, [declared_charts(OOM), training], [OOM]),)
