"""A progress bar on standard error, when that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def counting(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with how many are done, and of how many."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def stages() -> Iterator[Callable[[str, float], None]]:
    """Yields a function to call with the stage under way, and the share of it that is done.

    Off a terminal it writes a line for each stage, and another every ten seconds.
    """
    if not sys.stderr.isatty():
        said: dict[str, float] = {}

        def say(stage: str, share: float) -> None:
            if stage not in said or time.monotonic() - said[stage] >= 10:
                said[stage] = time.monotonic()
                print(f"{stage}: {share:.0%}" if share else f"{stage}…", file=sys.stderr)

        yield say
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=1.0)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)
