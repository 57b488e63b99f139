"""Whether another ion tracks SOC clearly better than the chosen one."""

from dataclasses import dataclass

import numpy as np

from ..settings.soc import IONS, SocSettings
from .comparisons import information_criteria
from .hours import Hourly, join_hours
from .quadrature import integrate_groups
from .ratios import prior_of

CLEAR_LEAD, LEAD_A_SAMPLE = 10.0, 0.1
"""In BIC. Hours are not independent, so the lead must also grow with their number."""
FEWEST_SAMPLES = 72


@dataclass(frozen=True)
class Rival:
    """The shares come from one pair of ratios for all the samples that have both ions."""

    tracer: str
    chosen: str
    lead: float
    soc_share: float
    chosen_soc_share: float

    @property
    def message(self) -> str:
        return (
            f"{self.tracer} tracks SOC clearly better than {self.chosen}: its BIC is "
            f"{self.lead:.0f} lower. With one pair of ratios for all hours it makes "
            f"{self.soc_share:.0%} of OC secondary, and {self.chosen} {self.chosen_soc_share:.0%}. "
            f"The errors leave this choice out. Set tracer to {self.tracer} or auto to use it."
        )


def rival_tracer(carbon: Hourly, ions: Hourly, settings: SocSettings) -> Rival | None:
    """The ion of lowest BIC over these hours, if it leads the settings' tracer clearly."""
    if settings.tracer == "auto":
        return None
    hours = join_hours(carbon, ions, None, settings)
    if len(hours.sample_values) < FEWEST_SAMPLES:
        return None
    by_ion, prior, chosen = hours.by_ion(), prior_of(settings), IONS.index(settings.tracer)
    every = np.arange(by_ion.shape[1])
    (bic,) = information_criteria(by_ion, every, np.array([0, len(every)]), prior)
    if np.isnan(bic[chosen]):
        return None
    best = int(np.nanargmin(bic))
    both, lead = (
        every[np.isfinite(by_ion[[best, chosen], :, 2]).all(axis=0)],
        bic[chosen] - bic[best],
    )
    if len(both) < FEWEST_SAMPLES or lead < max(CLEAR_LEAD, LEAD_A_SAMPLE * len(both)):
        return None

    def soc_share(ion: int) -> float:
        (moments,) = integrate_groups(by_ion[ion], both, np.array([0, len(both)]), prior)
        poc, soc = moments[[0, 2]] * by_ion[ion, both, 1:3].sum(axis=0)
        return float(soc / (poc + soc))

    return Rival(IONS[best], settings.tracer, float(lead), soc_share(best), soc_share(chosen))
