"""Settings of the precursor apportionment of oxygenated organic molecules."""

from typing import Annotated, Literal

from msgspec import Meta

from . import Settings

Classifier = Literal["forest", "trees"]
Reagent = Literal["nitrate", "nitrate15", "iodide", "bromide", "ammonium", "proton"]


class OomSettings(Settings, frozen=True):
    classifier: Classifier = "forest"
    """A random forest, or the published trees."""
    reagent: Reagent = "nitrate"
    """The reagent ion that a summed ion formula holds."""
    max_distance: Annotated[float, Meta(gt=0)] = 2.0
    """A formula this far from all training formulas, in steps of C, O₂, N or DBE, is unassigned."""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    """Seed of all random draws."""
