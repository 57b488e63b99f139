"""The methods compared, each as the arguments of a `supersite` command.

To add one, write a function from a record to its arguments and list it in `METHODS`. It runs in
a folder with spectra.csv and tracers.csv, and gets an `-o` that `scoring.read_answer` reads.
"""

from benchmarks.sources.records import DATA

SPECTRA, TRACERS = "spectra.csv", ("--tracers", "tracers.csv")


def spectra(record):
    return ["fit", "discover", SPECTRA]


def tracers(record):
    return [*spectra(record), *TRACERS]


def literature(record):
    """As a new user starts: the same four average spectra, whatever the site has."""
    profiles = ("--profiles", DATA / "reference-profiles.csv")
    return ["fit", "rcmb", SPECTRA, *profiles, "--sources", "HOA,BBOA,SV-OOA,LV-OOA"]


def protocol(record):
    return ["fit", "protocol", SPECTRA]


def protocol_tracers(record):
    return [*protocol(record), *TRACERS]


METHODS = {
    method.__name__: method for method in (spectra, tracers, literature, protocol, protocol_tracers)
}
