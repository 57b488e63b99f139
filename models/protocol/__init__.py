"""Rolling PMF of organic mass spectra by the protocol of Crippa (2014) and Chen (2022) et al."""

from .rolling import ProtocolResult, fit_protocol

__all__ = ["ProtocolResult", "fit_protocol"]
