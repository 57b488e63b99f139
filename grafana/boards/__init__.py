"""The dashboards, by the names of their files."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from ...stream.flow import product
from ..declared import default_board
from . import chemistry, operations, particles, sources

_BY_HAND = {
    "overview": operations.overview,
    "health": operations.health,
    "episodes": operations.episodes,
    "oa-sources": sources.organic,
    "carbon": sources.carbon,
    "refit": sources.refit,
    "size": particles.size,
    "optics": particles.optics,
    "chemistry": chemistry.chemistry,
}


def boards() -> dict[str, Dashboard]:
    """Those laid out by hand, and one for each table with charts that none of them reads."""
    made = {name: board().build() for name, board in _BY_HAND.items()}
    panels = (panel for board in made.values() for panel in board.panels or ())
    queries = str([getattr(panel, "targets", None) for panel in panels])
    return made | {
        table.name.replace("_", "-"): default_board(table, step.for_cities).build()
        for step in product().steps
        for table in step.tables
        if table.charts and f'FROM "{table.name}"' not in queries
    }
