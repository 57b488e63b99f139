"""Rolling relaxed chemical mass balance of organic mass spectra."""

from .balance import Apportioned, SourceModel
from .diagnostics import marker_fractions, unexplained_sources
from .profiles import ProfileSet
from .rolling import RcmbResult, combine_windows, fit_rcmb, source_names, try_window
from .spectra import Spectra, prepare_spectra
from .window_fit import WindowFit, apportion_spectra, fit_window
from .windows import Window, closing_times, plan_windows, resample_counts

__all__ = [
    "Apportioned",
    "ProfileSet",
    "RcmbResult",
    "SourceModel",
    "Spectra",
    "Window",
    "WindowFit",
    "apportion_spectra",
    "closing_times",
    "combine_windows",
    "fit_rcmb",
    "fit_window",
    "marker_fractions",
    "plan_windows",
    "prepare_spectra",
    "resample_counts",
    "source_names",
    "try_window",
    "unexplained_sources",
]
