"""Waiting is told from transfer by the other side of each call, and is never taken for work."""
import json

from families import each_family
from harness import merged, mproof


@each_family
def test_a_call_waits_until_its_partner_has_arrived(mpi):
    output = mpi.run(mpi.build("waiting.c"), env={"MPROOF_COUNTERS": "none"}).stdout
    rows = json.loads(mproof("export", "run.h5", "--table", "rank_phases", "-f", "json").stdout)
    assert len(output.splitlines()) == 10
    for kind, inside, waited in map(str.split, output.splitlines()):
        early, late = (row for row in rows if row["phase"] == kind)
        # The program's clock also sees what happens beside the calls, such as a lost core.
        doubt = float(inside) - early["mpi_seconds"] - late["mpi_seconds"] + 0.001
        if kind in ("late_sender", "late_receiver", "exchange", "reduce", "fence"):
            assert abs(early["wait_seconds"] - float(waited)) < doubt, kind
        else:  # Of several calls, a later one may wait too, and the first may take some time.
            assert early["wait_seconds"] > 0.7 * float(waited) - doubt, kind
    assert (1, "delay") in [(row["rank"], row["phase"]) for row in merged()["waits"]]
