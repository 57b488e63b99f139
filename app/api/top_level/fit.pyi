# Written by docs/generate.py.
# ruff: noqa: E501
# fmt: off
from collections.abc import Iterable, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, Literal

from .app.inputs.paths_and_frames import FileOrFrame, FilesOrFrames
from .app.methods.result import FitResult

def discover(
    *files: FilesOrFrames,
    tracers: FilesOrFrames | None = None,
    errors: FilesOrFrames | None = None,
    factors: int | None = None,
    max_factors: int | None = None,
    rotate: bool | None = None,
    mass_scaling: float | None = None,
    average: str | timedelta | None = None,
    window: str | timedelta | None = None,
    shift: str | timedelta | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    robust: bool | None = None,
    mz_min: int | None = None,
    mz_max: int | None = None,
    mz_excluded: str | Sequence[Any] | None = None,
    max_downweight: float | None = None,
    detection_limit: float | None = None,
    relative_error: float | None = None,
    unexplained_share: float | None = None,
    unexplained_for: str | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Find the sources in organic mass spectra, name them, and apportion the record to them.

    Args:
        tracers: Black carbon, NOx, CO, sulfate, nitrate, levoglucosan. Repeatable.
        errors: Errors as a table, once for each FILE in turn.
        factors: The number of sources. Counted from the data, unless given.
        max_factors: The most that the count may find. [default: 6]
        rotate: False gives the published workflow: no rotation, and classes counted by silhouette. [default: on]
        mass_scaling: Clustering weighs a signal by its m/z to this power. [default: 1.36]
        average: Length of a bin. [default: 3h]
        window: Length of a window. [default: 30d]
        shift: Step between windows. [default: 10d]
        resamples: Fits in each window. [default: 100]
        seed: Seed of all random draws. [default: 0]
        robust: Weigh outliers down. [default: on]
        mz_min: The lowest m/z that is fitted. [default: 12]
        mz_max: The highest m/z that is fitted. [default: 100]
        mz_excluded: Not fitted: copies of m/z 44, and masses prone to interference. [default: 16,17,18,28,29,31,38]
        max_downweight: The most by which the error of a cell with a signal-to-noise ratio under 1 is raised. [default: 2]
        detection_limit: Three sigma of one m/z in 30 minutes, µg/m³. Used where a feed states no errors. [default: 0.03]
        relative_error: Used likewise. [default: 0.05]
        unexplained_share: The share of the signal from which a repeating residual counts as unexplained. [default: 0.05]
        unexplained_for: How long a residual must repeat to raise an event. [default: 12h]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def episodes(
    *files: FilesOrFrames,
    city: str | None = None,
    watch: bool | None = False,
    threshold: float | None = None,
    min_stations: int | None = None,
    min_hours: int | None = None,
    max_gap: int | None = None,
    clear_hours: int | None = None,
    out_of_service_hours: int | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Find city-wide PM2.5 episodes in a table with a column a station, or a file a station.

    Args:
        city: Take the stations and settings of this city of the config.
        watch: Also replay the watch, and score its hits and lead.
        threshold: The PM2.5 that stations must exceed, µg/m³. [default: 25]
        min_stations: How many stations must exceed it. [default: 4]
        min_hours: For how many hours on end. [default: 6]
        max_gap: Missing hours that are bridged. 0 is the paper's strict rule. [default: 2]
        clear_hours: Clean hours before an all-clear. [default: 3]
        out_of_service_hours: A longer silence puts a station out of service. [default: 24]
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def kinetics(
    *files: FilesOrFrames,
    priors: FileOrFrame | None = None,
    predict: FilesOrFrames | None = None,
    light: Literal["dark", "uv"] | None = None,
    variables: str | int | Iterable[str | int] | None = None,
    skip: str | timedelta | None = None,
    until: str | timedelta | None = None,
    time_unit: Literal["s", "min", "h", "d"] | None = None,
    method: Literal["integral", "paper"] | None = None,
    max_terms: int | None = None,
    tolerance: float | None = None,
    alphas: str | Sequence[Any] | None = None,
    depths: str | Sequence[Any] | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    step: str | timedelta | None = None,
    max_gap: str | None = None,
    oh_tracer: str | None = None,
    oh_window: str | None = None,
    oh_rate: float | None = None,
    factors: int | None = None,
    min_loading: float | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Learn the rate equations of aging from chamber experiments.

    Args:
        priors: Allowed predictors of each response.
        predict: Predict this file or marked experiment from its start.
        light: In the dark, OH drives nothing.
        variables: Variables to model [default: all].
        skip: Leave out this much, such as 10min.
        until: Stop at this time, such as 4h.
        time_unit: Unit of elapsed time.
        method: `paper` is the published chain. [default: integral]
        max_terms: Most terms in one variable's equation (integral method). [default: 8]
        tolerance: Misfit, as a share of a variable's largest value, that needs no term to explain it. [default: 0.001]
        alphas: Significance levels that the PC search tries (paper's method). [default: 0.01,0.05,0.2,0.3]
        depths: Most variables that a test of the PC search conditions on; -1 is no limit. [default: 2,3,-1]
        resamples: Searches on resampled data that give each term its stability. [default: 20]
        seed: Seed of all random draws. [default: 0]
        step: The length of a mean. [default: 2min]
        max_gap: Longest time from one sample of a slower feed to the next that a spline may bridge. [default: 20min]
        oh_tracer: The d9-butanol signal, such as `mz_66`. By default, m/z 66.126 or a `d9_butanol`.
        oh_window: The span around each row from which OH is found. [default: 30min]
        oh_rate: Rate coefficient of the tracer with OH, cm³/s. [default: 3.4e-12]
        factors: PTR-MS factors. Fewer than three times as many ions are kept as they are. [default: 3]
        min_loading: The least loading with which an ion counts in a factor's score. [default: 0.3]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def multitime(
    *files: FilesOrFrames,
    source: Iterable[str] | None = None,
    sum: Iterable[str] | None = None,
    scan: str | int | Iterable[str | int] | None = None,
    errors: FilesOrFrames | None = None,
    runs: int | None = None,
    factors: int | None = None,
    sources: dict[str, Any] | None = None,
    sums: dict[str, Any] | None = None,
    variables: str | Sequence[Any] | None = None,
    step: str | timedelta | None = None,
    detection_limits: dict[str, Any] | None = None,
    max_below_limit: float | None = None,
    keep: str | Sequence[Any] | None = None,
    raw_errors: bool | None = None,
    extra_error: float | None = None,
    slow_weight: float | None = None,
    missing: Literal["ignore", "interpolate"] | None = None,
    replicated: Literal["homogenise", "adjust", "equal"] | None = None,
    mass: str | None = None,
    ec: str | None = None,
    smoothing: float | None = None,
    robust: bool | None = None,
    g_min: float | None = None,
    ratios: str | Sequence[Any] | None = None,
    pulls: str | Sequence[Any] | None = None,
    starts: int | None = None,
    resamples: int | None = None,
    block: str | None = None,
    seed: int | None = None,
    min_share: float | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Sources, Ångström exponents and MAC from files of different time resolutions.

    Args:
        source: Name a source by its tracers. Repeatable.
        sum: A named sum of sources. Repeatable.
        scan: Also compare these numbers of factors.
        errors: Errors as a table, once for each FILE in turn.
        runs: Another name for --starts.
        factors: The number of sources. By default, as many as are named.
        sources: Each source's name and its tracers. Unnamed sources are `factor_1`, `factor_2` and so on.
        sums: Named sums of sources, such as fossil fuel.
        variables: What to fit. By default, every particle species and absorption channel.
        step: The time unit. Faster feeds are averaged to it. By default, the shortest samples.
        detection_limits: By variable, or by `"<feed or file stem>.<variable>"`.
        max_below_limit: A species that is below its detection limit more often than this is dropped. [default: 0.2]
        keep: Variables that stay, however often they are below the limit.
        raw_errors: Use the errors as stated: no S/N classes, extra error, slow weight or mass rule. [default: off]
        extra_error: The share of each value that is added to its error. [default: 0.1]
        slow_weight: Multiplies the errors of strong species in slow feeds. [default: 0.5]
        missing: `interpolate` fills empty cells, with an error of 3 times the value. [default: ignore]
        replicated: η of a species measured twice: from common samples, fitted (`adjust`), or 1 (`equal`). [default: homogenise]
        mass: The total mass. By default `pm10`, `pm25`, `pm1` or `mass`.
        ec: What MAC divides by. By default `ec`.
        smoothing: The weight of smoothing over time. 0 for none. [default: 10]
        robust: Weigh outliers down. [default: on]
        g_min: Floor of a contribution, times its source's mean. [default: -0.2]
        ratios: Ratios of two variables to hold in a source's profile.
        pulls: Elements of profiles to move `down`, `up` or to a concentration.
        starts: Random starts. [default: 30]
        resamples: Bootstrap fits. [default: 100]
        block: The length of a bootstrap block. [default: 1d]
        seed: Seed of all random draws. [default: 0]
        min_share: The share of absorption, or of EC, below which a source's exponent, or MAC, is withheld. [default: 0.05]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def oom(
    *files: FilesOrFrames,
    train: FileOrFrame | None = None,
    signal: str | None = None,
    classifier: Literal["forest", "trees"] | None = None,
    reagent: Literal["nitrate", "nitrate15", "iodide", "bromide", "ammonium", "proton"] | None = None,
    max_distance: float | None = None,
    seed: int | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Apportion a peak list, or a time series of peaks, by precursor and volatility.

    Args:
        train: Formulas and precursors [default: model-labelled].
        signal: A peak list's column of signals.
        classifier: A random forest, or the published trees. [default: forest]
        reagent: The reagent ion that a summed ion formula holds. [default: nitrate]
        max_distance: A formula this far from all training formulas, in steps of C, O₂, N or DBE, is unassigned. [default: 2]
        seed: Seed of all random draws. [default: 0]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def pmf(
    *files: FilesOrFrames,
    factors: str | int | Iterable[str | int],
    errors: FileOrFrame | None = None,
    profiles: FileOrFrame | None = None,
    weak: Iterable[str] | None = None,
    bad: Iterable[str] | None = None,
    displace: Iterable[str] | None = None,
    runs: int | None = None,
    seed: int | None = None,
    robust: bool | None = None,
    g_min: float | None = None,
    acsm: bool | None = None,
    average: str | timedelta | None = None,
    by_snr: bool | None = None,
    a_value: float | None = None,
    bootstrap: int | None = None,
    block: int | None = None,
    min_correlation: float | None = None,
    disp: bool | None = None,
    dq_max: float | None = None,
    bs_disp: bool | None = None,
    bs_dq_max: float | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Find sources in a matrix of samples by positive matrix factorization.

    Args:
        factors: Number of factors, or several to scan: 4-7, 4,6.
        errors: Errors of the values [default: its _err columns].
        profiles: Profiles and bounds of the first factors.
        weak: Variables whose errors are tripled.
        bad: Variables that are left out.
        displace: The variables that BS-DISP displaces. By default, all strong ones.
        runs: Random starts for each number of factors. The one of lowest Q is refined and kept. [default: 20]
        seed: Seed of all random draws. Results do not depend on the number of cores. [default: 0]
        robust: Weigh outliers down. Without it, Q(true) is minimised. [default: on]
        g_min: Floor of a contribution, times its factor's mean. EPA PMF uses -0.2. [default: 0]
        acsm: Prepare organic mass spectra as rCMB does. Without it, every column is fitted as it is. [default: on]
        average: Average spectra to bins of this length, such as 3h. By default each sample is fitted.
        by_snr: Also weak where the mean of max(x/σ − 1, 0) is under 1, and bad under 0.5. [default: off]
        a_value: How far, as a fraction, a given profile's element without bounds may move. [default: 0.3]
        bootstrap: Resamples to fit. [default: 0]
        block: Consecutive samples in a bootstrap block. By default, the cube root of their number.
        min_correlation: The correlation from which a resample's factor maps to a base factor. [default: 0.6]
        disp: Find displacement intervals. [default: off]
        dq_max: The rise of Q that ends a displacement interval. [default: 4]
        bs_disp: Find BS-DISP intervals, by displacing each of the bootstrap's resamples. [default: off]
        bs_dq_max: The rise of Q that ends a displacement in BS-DISP. [default: 0.5]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def protocol(
    *files: FilesOrFrames,
    profiles: FileOrFrame | None = None,
    tracers: FilesOrFrames | None = None,
    errors: FilesOrFrames | None = None,
    sources: str | Sequence[Any] | None = None,
    ooa: int | None = None,
    a_value: float | None = None,
    a_values: str | Sequence[str] | dict[str, float] | None = None,
    random_a: bool | None = None,
    average: str | timedelta | None = None,
    window: str | timedelta | None = None,
    shift: str | timedelta | None = None,
    runs: int | None = None,
    min_r: float | None = None,
    min_mz60: float | None = None,
    min_lunch: float | None = None,
    lunch: str | Sequence[Any] | None = None,
    morning: str | Sequence[Any] | None = None,
    seed: int | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Apportion organic mass spectra by rolling PMF with a-values and criteria (Chen et al.).

    Args:
        profiles: Anchors [default: from the typical published ones].
        tracers: Black carbon, NOx, CO, sulfate, nitrate, levoglucosan. Repeatable.
        errors: Errors as a table, once for each FILE in turn.
        sources: The constrained sources. By default the file's primary ones, or those each season shows.
        ooa: The number of free, oxygenated factors. [default: 2]
        a_value: The largest a-value. By default 0.4, and 0.5 for BBOA.
        a_values: The same for single sources, such as HOA=0.1,BBOA=0.3.
        random_a: Draw each run's a-values from 0 to the largest, in steps of 0.1, or else use the largest. [default: on]
        average: Length of the bins that spectra are averaged to. [default: 1h]
        window: Length of a window. [default: 14d]
        shift: From one window's start to the next. [default: 1d]
        runs: Runs in each window, each with its own resample, start and a-values. [default: 50]
        min_r: The least correlation of HOA or BBOA with its tracer. [default: 0.3]
        min_mz60: The least share of m/z 60 that BBOA must explain. [default: 0.2]
        min_lunch: The least ratio of COA at lunch to COA in the morning. [default: 1]
        lunch: From and to, in local hours. [default: 11,15]
        morning: From and to, in local hours. [default: 6,9]
        seed: Seed of all random draws. Results do not depend on the number of cores. [default: 0]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def rcmb(
    *files: FilesOrFrames,
    profiles: FileOrFrame | None = None,
    tracers: FilesOrFrames | None = None,
    errors: FilesOrFrames | None = None,
    average: str | timedelta | None = None,
    window: str | timedelta | None = None,
    shift: str | timedelta | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    robust: bool | None = None,
    a_value: float | None = None,
    sources: str | Sequence[Any] | None = None,
    mz_min: int | None = None,
    mz_max: int | None = None,
    mz_excluded: str | Sequence[Any] | None = None,
    max_downweight: float | None = None,
    detection_limit: float | None = None,
    relative_error: float | None = None,
    unexplained_share: float | None = None,
    unexplained_for: str | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Apportion organic mass spectra to known sources by rolling relaxed chemical mass balance.

    Args:
        profiles: Profiles [default: the station's].
        tracers: Black carbon, NOx, CO, sulfate, nitrate, levoglucosan. Repeatable.
        errors: Errors as a table, once for each FILE in turn.
        average: Length of a bin. [default: 3h]
        window: Length of a window. [default: 30d]
        shift: Step between windows. [default: 10d]
        resamples: Fits in each window. [default: 100]
        seed: Seed of all random draws. [default: 0]
        robust: Weigh outliers down. [default: on]
        a_value: How far, as a fraction, an element may move. Unless given, the data may overrule profiles.
        sources: Which columns of the profile file to use. All, unless given.
        mz_min: The lowest m/z that is fitted. [default: 12]
        mz_max: The highest m/z that is fitted. [default: 100]
        mz_excluded: Not fitted: copies of m/z 44, and masses prone to interference. [default: 16,17,18,28,29,31,38]
        max_downweight: The most by which the error of a cell with a signal-to-noise ratio under 1 is raised. [default: 2]
        detection_limit: Three sigma of one m/z in 30 minutes, µg/m³. Used where a feed states no errors. [default: 0.03]
        relative_error: Used likewise. [default: 0.05]
        unexplained_share: The share of the signal from which a repeating residual counts as unexplained. [default: 0.05]
        unexplained_for: How long a residual must repeat to raise an event. [default: 12h]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def soc(
    *files: FilesOrFrames,
    groups: Literal["rolling", "seasons", "none"] | None = None,
    tracer: Literal["so4", "no3", "nh4", "auto"] | None = None,
    sampler: Literal["quadrature", "pymc"] | None = None,
    window: str | timedelta | None = None,
    min_samples: int | None = None,
    seasons: str | Sequence[Any] | None = None,
    k1_prior: str | Sequence[Any] | None = None,
    k2_prior: str | Sequence[Any] | None = None,
    k1_bounds: str | Sequence[Any] | None = None,
    k2_bounds: str | Sequence[Any] | None = None,
    oc_error: dict[str, Any] | None = None,
    ec_error: dict[str, Any] | None = None,
    ion_error: dict[str, Any] | None = None,
    draws: int | None = None,
    chains: int | None = None,
    seed: int | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Split hourly organic carbon into primary and secondary, by Bayesian inference.

    Args:
        groups: The samples that ratios are fitted on. [default: rolling]
        tracer: The ion that SOC follows. [default: so4]
        sampler: How re-fits and `fit soc` get the posterior. The live run always integrates. [default: quadrature]
        window: How far back a rolling group reaches. [default: 90d]
        min_samples: The fewest samples that make a group. [default: 10]
        seasons: First days, yearly (MM-DD) or dated (YYYY-MM-DD). [default: 03-01,06-01,09-01,12-01]
        k1_prior: Mean and sd of the prior of POC/EC. [default: 2,1]
        k2_prior: Mean and sd of the prior of SOC/tracer. [default: 0.4,0.2]
        k1_bounds: Lowest and highest POC/EC. The method's authors use 1 and 5. [default: 0,1e+06]
        k2_bounds: Lowest and highest SOC/tracer. The method's authors use 0.1 and 0.75. [default: 0,1e+06]
        oc_error: The error of OC that states none. [default: {'relative': 0.24, 'absolute': 0.033}]
        ec_error: The error of EC that states none. [default: {'relative': 0.24, 'absolute': 0.013}]
        ion_error: The error of an ion that states none. [default: {'relative': 0.1, 'absolute': 0.01}]
        draws: PyMC's draws in each chain. [default: 1000]
        chains: PyMC's chains. [default: 4]
        seed: Seed of PyMC's draws. [default: 0]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """

def water(
    *files: FilesOrFrames,
    gas_unit: Literal["ug/m3", "ppb"] | None = 'ug/m3',
    rh_range: str | Sequence[Any] | None = None,
    temp_range: str | Sequence[Any] | None = None,
    relative_error: float | None = None,
    rh_error: float | None = None,
    temp_error: float | None = None,
    station: str | None = None,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    time_zero: str | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    config: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
) -> FitResult:
    """Hourly aerosol liquid water and pH from ions, gases, temperature and humidity.

    Args:
        gas_unit: Unit of NH3, HNO3 and HCl in a bare column.
        rh_range: Valid humidity, %. Below it particles are seldom liquid; above it RH's error swamps all. [default: 20,95]
        temp_range: Valid temperature, °C. [default: -10,40]
        relative_error: Relative error of a concentration that states none. [default: 0.1]
        rh_error: Error of a humidity that states none, in points of per cent. [default: 2]
        temp_error: Error of a temperature that states none, °C. [default: 0.3]
        station: Station name.
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        time_zero: When a file's elapsed time is zero.
        sheet: Sheet of a workbook [default: the largest].
        gases_in: Unit of gases such as NO2, where the file states none.
        config: Config file [default: supersite.toml].
        output: Folder for the results.
    """
