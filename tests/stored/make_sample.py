"""Writes a data folder of the present format version, for later releases to open.

Run `python -m tests.stored.make_sample` once for each new version, and keep the older samples.
"""

import shutil
import tempfile
from pathlib import Path

from supersite.connectors.data.edits import Flag, encode_edit
from supersite.connectors.data.times import DAY, HOUR
from supersite.connectors.store.archive import update_archive
from supersite.connectors.store.database import FORMAT_VERSION
from supersite.stream.refit.execution import refit
from supersite.stream.refit.plan import Request
from tests.stream.harness import sample
from tests.stream.workload import T0, make_record, make_site

NOW = T0 + 100 * DAY


def fill(folder):
    """Archived, recent, corrected, flagged, held, refused and not yet recorded data."""
    site = make_site(folder, NOW)
    site.processor.journal.append(make_record(1, DAY), NOW)
    site.send("demo", "pm", sample(T0, T0 + HOUR, {"pm25": 7.5}, revision=1), b"not JSON")
    site.send("demo", "pm", sample(NOW - HOUR, NOW, {"pm25": 8.5}, flags=[147]))
    site.send("demo", "pm", sample(NOW + DAY, NOW + DAY + HOUR, {"pm25": 9.5}))
    edit = Flag("edit-1", "demo", "ocec", T0, T0 + HOUR, 699, reason="leak", made=NOW)
    site.processor.journal.append([encode_edit(edit)], NOW)
    update_archive(site.settle().store, site.processor.journal, NOW, everything=True)
    site.send("demo", "pm", sample(NOW - 2 * HOUR, NOW - HOUR, {"pm25": 6.5}))
    return site


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        site = fill(Path(name))
        refit(site.config, Request("kept", ("demo",)), 1, lambda *_: None)
        site.processor.close()
        shutil.make_archive(
            str(Path(__file__).with_name(f"format-{FORMAT_VERSION}")),
            "xztar",
            name,
            owner="root",
            group="root",
        )
