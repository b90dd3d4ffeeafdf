"""Files of every released format open whole. The samples beside this test are never rewritten."""
import h5py
import numpy
import pytest
from agent.jobs import table
from harness import TESTS, merged, mproof, named

HERE = TESTS / "released"


@pytest.mark.parametrize("sample", sorted(HERE.glob("*.h5")), ids=lambda path: path.name)
def test_a_profile_keeps_every_row(sample):
    mproof("merge", sample, "-o", "run.h5")
    with h5py.File(sample) as file:
        names = [name for name in file if name != "strings"]
    assert len(names) >= 14
    for name in names:
        old, new = table(name, sample), table(name)
        numpy.testing.assert_equal([{column: row[column] for column in old[0]} for row in new], old)
    assert merged(sample)["job"]["flops"] == sum(rank["flops"] for rank in table("ranks", sample))


def test_a_roofs_file_of_version_1():
    profile = merged(HERE / "version1.h5", "--roofs", HERE / "version1.json")
    for node in profile["nodes"]:
        assert named(node["roofs"], "DRAM")["gbytes_per_s"] == 70
        assert named(node["roofs"], "DGEMM")["gflops"] == 250
        assert "L2" not in [roof["name"] for roof in node["roofs"]]
    assert named(profile["points"], "offloaded")["intensity"] == 0.5
