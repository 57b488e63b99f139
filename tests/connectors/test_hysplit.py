import numpy as np
import pytest

from supersite.connectors.formats.hysplit import read_trajectories

HOUSTON = "trajectories/houstonaug300.0summer2010080100"


def test_real_files(shared):
    paths = read_trajectories([shared / HOUSTON, shared / "trajectories/hysplit_example_data.txt"])
    arrivals = paths.arrival.astype("datetime64[us]").astype("datetime64[h]").astype(str)
    assert arrivals.tolist() == ["2010-08-01T00", *["2024-02-27T16"] * 4]
    assert paths.height.tolist() == [300, 10, 100, 500, 1000]
    second = (paths.trajectory == 2) & (paths.age == 2)
    assert (*paths.latitude[second], *paths.longitude[second]) == (23.026, 120.322)


def test_wrapped_records_read_the_same(shared, tmp_path):
    lines = (shared / HOUSTON).read_text().splitlines()
    wrapped = lines[:12] + [f"{line[:74]}\r\n{line[74:]}" for line in lines[12:]]
    (tmp_path / "tdump").write_text("\r\n".join(wrapped))
    plain, folded = read_trajectories([shared / HOUSTON]), read_trajectories([tmp_path])
    np.testing.assert_array_equal(plain.longitude, folded.longitude)


def test_a_forward_run_is_refused(shared):
    with pytest.raises(ValueError, match="tdump holds a forward run"):
        read_trajectories([shared / "trajectories/tdump"])


@pytest.mark.parametrize(("kept", "cause"), [(-30, "cut short"), (50, "not a HYSPLIT")])
def test_a_damaged_file_is_named(shared, tmp_path, kept, cause):
    (tmp_path / "cut").write_text((shared / HOUSTON).read_text()[:kept])
    with pytest.raises(ValueError, match=f"cut is .*{cause}|cut is {cause}"):
        read_trajectories([tmp_path / "cut"])
