"""What an instrument's own status says of its samples, as EBAS flags."""

import numpy as np

from .observations import Bools, Floats, Observations

MALFUNCTION = 699
ANOMALY = 659
MIN_LASER_CORRECTION = 0.9


def ae33_invalid(status: Floats) -> Bools:
    """Rows in which an AE33 is not measuring soundly. The status holds multi-bit fields.

    Bits 0–1: tape advance, first measurement or stopped. 2–3: flow. 4–5: LED calibration or
    error. 6: chamber. 7–8: 128 and 256 warn of little tape, and 384 is a tape error.
    10–12: a stability, clean-air, tape-change or optical test.

    >>> ae33_invalid(np.array([0, 1, 128, 256, 384, 1024, np.nan])).tolist()
    [False, True, False, False, True, True, False]
    """
    bits = np.where(np.abs(status) < 2**31, status, 0).astype(np.int64)
    return (bits & 0b1_1100_0111_1111 != 0) | (bits & 384 == 384)


def sunset_invalid(laser_correction: Floats) -> Bools:
    """Rows whose laser correction shows a filter too dirty for the split of OC and EC."""
    return laser_correction < MIN_LASER_CORRECTION


def flag_status(data: Observations) -> Observations:
    """Flag the rows that `status_code` or `laser_correction` rules out, if the feed has either."""
    if "status_code" in data.variables:
        data = data.with_flag(MALFUNCTION, ae33_invalid(data.value("status_code")))
    if "laser_correction" in data.variables:
        data = data.with_flag(ANOMALY, sunset_invalid(data.value("laser_correction")))
    return data
