"""The product as a dataflow: each step, and the changes that it follows.

`engine/dataflow.py` makes a bytewax operator of each step, keyed by station or city.
"""

from functools import cache

from .alerts.city_steps import CityAlerts
from .alerts.station_steps import StationAlerts
from .alerts.watch_steps import WatchOdds
from .engine.graph import Graph, Output
from .engine.sources import EVENTS, SAMPLES
from .methods.aging.model_steps import AgingModel
from .methods.aging.signal_steps import AgingFactors, AgingSignals, AgingTable
from .methods.discovery.steps import Discovery
from .methods.episodes.steps import Episodes
from .methods.multitime.steps import Multitime
from .methods.oom.steps import Oom
from .methods.rcmb.source_steps import OaSources
from .methods.rcmb.unexplained_steps import Unexplained
from .methods.rcmb.window_steps import AdoptProfiles, CloseBins, FitWindows
from .methods.soc.steps import Carbon
from .methods.water.steps import Water
from .qc.align_steps import Align
from .qc.closure.drift_steps import Drift
from .qc.closure.efficiency_steps import Efficiency
from .qc.closure.steps import Closure
from .qc.feeds.gap_steps import Gaps
from .qc.feeds.health_steps import FeedHealth
from .qc.feeds.skew_steps import ClockSkew
from .qc.feeds.timing_steps import SampleTimes
from .qc.feeds.unit_steps import UnitSteps
from .refit.steps import RefitPoints
from .service.relay.steps import Relay


@cache
def product() -> Graph:
    graph = Graph()
    step = graph.add
    samples, held = Output(None, SAMPLES), Output(None, EVENTS)

    # Checked samples become hourly means.
    [aligned] = step(Align(), samples)

    # Organic aerosol by source. Hourly means serve as its tracers.
    [discovered] = step(Discovery(), samples, aligned)
    [basis] = step(AdoptProfiles(), samples, discovered)
    [bins] = step(CloseBins(), samples, aligned, basis)
    stamps, fits = step(FitWindows(), bins)
    # The bins may have changed back while a fit was under way.
    graph.follow_itself(stamps)
    oa_sources, oa_diagnostics = step(OaSources(), samples, basis, bins, stamps, fits)
    [unexplained] = step(Unexplained(), oa_diagnostics)

    # The other methods of a supersite.
    [carbon] = step(Carbon(), aligned)
    step(Water(), aligned)
    step(Oom(), aligned)
    step(Multitime(), samples)

    # Aging in a chamber.
    [signals] = step(AgingSignals(), samples)
    [factors] = step(AgingFactors(), samples)
    [aging] = step(AgingTable(), samples, signals, factors)
    step(AgingModel(), samples, aging)

    # Instruments against each other.
    _, closure_daily = step(Closure(), aligned)
    step(Efficiency(), aligned, closure_daily)
    [drift] = step(Drift(), closure_daily)

    # What is wrong with a feed.
    faults = [
        *step(FeedHealth(), samples, aligned),
        *step(ClockSkew(), samples),
        *step(SampleTimes(), samples),
        *step(Gaps(), samples),
        *step(UnitSteps(), aligned),
    ]
    step(StationAlerts(), *faults, held, drift, unexplained)

    # A station's hours go to its city, on this host or on another.
    [episodes] = step(Episodes(), aligned, carbon, oa_sources)
    step(CityAlerts(), aligned, episodes)
    # The alerts read the odds as they stand, and so never wait for them.
    step(WatchOdds(), aligned)
    step(Relay(), aligned)

    # Re-fits whose input has changed are no longer final.
    step(RefitPoints(), aligned)
    return graph
