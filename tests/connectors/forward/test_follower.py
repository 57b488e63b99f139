"""What reaches the spool while files grow, rotate and are rewritten."""

import random
import time

import msgspec
import pytest

from supersite.connectors.formats import read_file
from supersite.connectors.formats.feeds import Destination
from supersite.connectors.forward.follower import QUIET_SECONDS, Follower
from supersite.connectors.forward.spool import Spool
from supersite.connectors.mqtt import messages
from supersite.connectors.read_options import ReadOptions
from tests.sample_files import SAMPLES


def by_start(payloads):
    return {item["start"]: item for payload in payloads for item in msgspec.json.decode(payload)}


class Site:
    """Each look is a new process's: only the spool carries over."""

    def __init__(self, folder, kind):
        self.files, self.later = folder / "files", 0
        self.files.mkdir()
        self.target = Destination(kind, ReadOptions(kind, "UTC"), folder / "data", "hill")
        self.spool = Spool(folder / "spool.db")

    def look(self, path=None):
        follower = Follower(
            path or self.files, "*", self.target, self.spool, lambda: time.time() + self.later
        )
        list(follower.look())
        return [self.spool.message(key)[1] for key in self.spool.waiting(1000)]

    def imported(self, name):
        feeds, _ = self.target.feeds(read_file(self.files / name, self.target.options))
        return by_start(messages.encode(feeds["hill"]))


def count(payloads):
    return sum(len(msgspec.json.decode(payload)) for payload in payloads)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_written_in_pieces_gives_what_import_gives(tmp_path, name):
    site, content = Site(tmp_path, SAMPLES[name].kind), SAMPLES[name].text(8).encode()
    ever = []
    for size in [*sorted(random.Random(name).sample(range(len(content)), 20)), len(content)]:
        (site.files / "now").write_bytes(content[:size])
        ever += site.look()
    whole = site.imported("now")
    assert by_start(site.look()) == whole
    assert count(site.look()) == 8
    if name != "igor":
        assert all(item == whole[start] for one in ever for start, item in by_start([one]).items())


def test_irregular_end_stamps_leave_no_stray_sample(tmp_path):
    site, text = Site(tmp_path, "acsm"), "Org,acsm_utc_time\n"
    for minute in (0, 95, 126, 158, 189, 400, 431):
        text += f"1,2021-02-13 {minute // 60:02d}:{minute % 60:02d}\n"
        (site.files / "now").write_text(text)
        site.look()
    assert by_start(site.look()) == site.imported("now")


def test_a_last_line_without_an_end_waits_until_the_file_is_quiet(tmp_path):
    site = Site(tmp_path, "ocec")
    (site.files / "now").write_text(SAMPLES["own_table"].text(3).rstrip())
    assert count(site.look()) == 2
    site.later = QUIET_SECONDS + 1
    assert by_start(site.look()) == site.imported("now")


def test_rotation_loses_and_repeats_nothing(tmp_path):
    site, lines = Site(tmp_path, "ocec"), SAMPLES["own_table"].text(9).splitlines(keepends=True)
    file = site.files / "log.csv"
    file.write_text("".join(lines[:4]))
    site.look(file)
    file.write_text("".join(lines[:7]))
    file.rename(site.files / "log.csv.1")
    file.write_text("".join(lines[:1] + lines[7:]))
    assert (count(site.look(file)), len(by_start(site.look(file)))) == (9, 9)


def test_a_correction_takes_the_old_value_out_of_the_spool(tmp_path):
    site, text = Site(tmp_path, "ocec"), SAMPLES["own_table"].text(4)
    (site.files / "now").write_text(text)
    site.look()
    (site.files / "now").write_text(text.replace(f",{SAMPLES['own_table'].values(4)[1]},", ",0.5,"))
    payloads = site.look()
    assert [count([payload]) for payload in payloads] == [3, 1]
    assert by_start(reversed(payloads)) == site.imported("now")


def test_res_and_lcres_are_never_mixed(tmp_path, caplog):
    site, text = Site(tmp_path, "ocec"), SAMPLES["sunset"].text(3)
    (site.files / "a_LCRes.csv").write_text(text)
    (site.files / "a_Res.csv").write_text(text.replace("LCm^3", "STPm^3").replace("a, ", "a, 1"))
    assert by_start(site.look()) == site.imported("a_LCRes.csv")
    assert "never mixed" in caplog.text
