"""An open processor for aerosol supersites.

`open` gives a site's stored tables, `read` a file's samples, and `fit` holds every method.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Exploration", "FitResult", "Site", "fit", "open", "read"]
__version__: str

if TYPE_CHECKING:
    from . import fit
    from .app.api.exploring import Exploration
    from .app.api.reading import read
    from .app.api.site import Site, open
    from .app.methods.result import FitResult
else:
    _HOMES = {
        "Exploration": ".app.api.exploring",
        "FitResult": ".app.methods.result",
        "Site": ".app.api.site",
        "open": ".app.api.site",
        "read": ".app.api.reading",
    }

    # Every command and every `import supersite.models` passes here, so nothing is loaded early.
    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name == "fit":
            return import_module(".fit", __name__)
        if name in _HOMES:
            return getattr(import_module(_HOMES[name], __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
