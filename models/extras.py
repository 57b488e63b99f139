"""The large libraries that one feature each needs, and that are installed only on request."""

from importlib.util import find_spec

_EXTRAS = {
    "pymc": ("pymc", "the sampler pymc"),
    "trajectories": ("roaring_landmask", "time over land"),
}


def require_extra(extra: str) -> None:
    library, feature = _EXTRAS[extra]
    if find_spec(library) is None:
        raise ValueError(
            f'{feature} needs the extra `{extra}`: run pip install ".[{extra}]" in a clone'
        )
