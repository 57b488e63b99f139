"""PMF of samples on different time resolutions, with light absorption among the variables."""

from .fit import fit_multitime, scan_factors
from .result import MultitimeResult
from .timeline import SampleSet

__all__ = ["MultitimeResult", "SampleSet", "fit_multitime", "scan_factors"]
