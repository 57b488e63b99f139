"""What a start does for the parts that lie outside the steps: alerts, InfluxDB and re-fits."""

from .departures import close_departed_cities
from .ledger import Ledger


def take_up_outputs(ledger: Ledger) -> None:
    close_departed_cities(ledger)
    influx, points = ledger.config.influx, ledger.points
    target = f"{influx.url} {influx.database}" if influx else None
    if target != ledger.store.get("influx"):
        ledger.store.put("influx", target)
        for lines in points.of_store(ledger.store) if points else ():
            ledger.send(lines)
