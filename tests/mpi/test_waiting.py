"""Waiting is told from transfer by the other side of each call, and is never taken for work."""
import json
import platform

import pytest

from families import OURS, each_family, table
from harness import merged, mproof

has_engine = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs the engine's decoder")


def rank_phases():
    return json.loads(mproof("export", "run.h5", "--table", "rank_phases", "-f", "json").stdout)


def run_idling(scenario, counters, ranks=2, **env):
    return OURS.run(OURS.build("idling.c", "-fopenmp"), scenario, ranks=ranks,
                    env={"MPROOF_COUNTERS": counters, **env}).stdout


@each_family
def test_a_call_waits_until_its_partner_has_arrived(mpi):
    output = mpi.run(mpi.build("waiting.c"), env={"MPROOF_COUNTERS": "none"}).stdout
    rows = rank_phases()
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


@has_engine
@pytest.mark.parametrize("counters", ["none", "auto"])
def test_a_rank_that_sleeps_yields_or_spins_for_another_is_waiting(counters):
    output = run_idling("wait_for_rank_0", counters, OMPI_MCA_mpi_yield_when_idle=0)
    waited = dict(map(str.split, output.splitlines()))
    rows = [row for row in rank_phases() if row["phase"] in waited]
    assert len(rows) == 12
    for row in rows:
        if row["rank"] == 0:
            assert row["useful_seconds"] + row["tool_seconds"] > 0.15, row["phase"]
        else:
            # A spin is found by samples, which come at ticks of up to 10 ms.
            assert row["mpi_seconds"] > 0.7 * float(waited[row["phase"]]) - 0.02, row["phase"]


@has_engine
@pytest.mark.parametrize("counters", ["none", "software"])
def test_a_helper_that_is_blocked_does_not_work(counters):
    run_idling("blocked_helper", counters)
    results = merged()
    assert results["job"]["load_balance"] is not None
    assert sum(row["seconds"] for row in results["functions"] if "read" in row["name"]) < 0.02
    assert sum(row["busy_seconds"] for row in table("threads") if row["thread"]) < 0.02


@has_engine
@pytest.mark.parametrize("setting", ["OMP_WAIT_POLICY=passive", "OMP_WAIT_POLICY=active", "GOMP_SPINCOUNT=0"])
def test_an_idle_openmp_thread_spoils_the_balance_of_threads(setting):
    run_idling("idle_team", "auto", ranks=1, **dict([setting.split("=")]))
    assert 0.5 <= merged()["job"]["thread_balance"] < 0.6
