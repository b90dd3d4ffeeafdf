"""Waiting and transfer from made-up arrivals, whose right answers are arithmetic."""
import random

import pytest
from pytest import approx

from harness import merged, mproof
from made import NO_ROW, Profile


class Job:
    """Ranks with one call site each, who guess `guess` seconds of each call to be transfer."""

    def __init__(self, nodes, guess):
        self.nodes, self.guess = nodes, guess
        self.calls = [[] for _ in nodes]
        self.operations = 0

    def meet(self, times, stride=1, **more):
        """`times` has for each rank that takes part when it entered and left its call."""
        self.operations += 1
        for rank, (entered, left) in times.items():
            clock = 100 * self.nodes[rank]  # Nodes' clocks differ.
            self.calls[rank].append({
                "operation": self.operations, "members": len(times), "parts": 1, "stride": stride,
                "posted_seconds": clock + entered, "entered_seconds": clock + entered,
                "left_seconds": clock + left, "guessed_seconds": min(self.guess, left - entered),
                "is_large": 1, **more})

    def profile(self, seconds):
        profile = Profile()
        for _ in set(self.nodes):
            profile.node()
        for rank, calls in enumerate(self.calls):
            once = {call["left_seconds"]: call for call in calls}.values()
            mpi = sum(call["stride"] * (call["left_seconds"] - call["entered_seconds"]) for call in once)
            guessed = sum(call["stride"] * call["guessed_seconds"] for call in once)
            profile.rank(seconds - mpi, seconds, node=self.nodes[rank], wait_seconds=mpi - guessed)
            profile.call("MPI_Wait", mpi, mpi - guessed, node=self.nodes[rank], line=rank + 1)
            for call in calls:
                profile.add("arrivals", rank=rank, call=rank, phase=NO_ROW, is_ranks_time=1,
                            site_seconds=mpi, site_guessed_seconds=guessed,
                            site_transfer_seconds=guessed, **call)
        return profile


def waiting(results):
    return [rank["wait_seconds"] for rank in results["ranks"]]


@pytest.mark.parametrize("nodes", [(0, 0, 0), (0, 0, 1), (0, 1, 2)])
@pytest.mark.parametrize("guess", [0.001, 5])
def test_all_wait_for_the_last_to_arrive(nodes, guess):
    job = Job(nodes, guess)
    job.meet({0: (1, 8), 1: (4, 8), 2: (7, 8)})
    profile = job.profile(10)
    profile.phase("long for all", (2, 2), (5, 5), (5, 5))
    profile.phase("extra", None, None, (3, 3))
    results = profile.merged()
    assert waiting(results) == approx([6, 3, 0])
    (awaited,) = results["waits"]
    assert (awaited["rank"], awaited["phase"], awaited["seconds"]) == (2, "extra", approx(9))
    (function,) = results["mpi"]
    assert (function["wait_seconds"], function["awaited_rank"]) == (approx(9), 2)
    # The same again, from a profile that holds the corrected times.
    mproof("merge", "run.h5", "-o", "again.h5")
    assert waiting(merged("again.h5")) == approx([6, 3, 0])


def test_ranks_that_take_turns_lose_to_serialisation_and_not_to_transfer():
    job = Job((0, 1), 0)
    job.meet({0: (4, 5), 1: (0, 5)})
    job.meet({0: (5, 10), 1: (9, 10)})
    figures = job.profile(10).merged()["job"]
    assert figures["load_balance"] == approx(1)
    assert figures["communication_efficiency"] == approx(0.4)
    assert figures["serialisation_efficiency"] == approx(0.5)
    assert figures["transfer_efficiency"] == approx(0.8)


def test_a_partner_that_comes_after_the_call_has_returned_was_not_waited_for():
    job = Job((0, 0), 0)
    job.meet({0: (1, 2), 1: (5, 6)})
    results = job.profile(10).merged()
    assert (waiting(results), results["waits"]) == ([0, 0], [])


@pytest.mark.parametrize("seconds, waited", [(3, 3 - 20e-6), (5e-6, 0)])
def test_a_small_message_that_takes_long_has_waited_for_another_call_of_its_partner(seconds, waited):
    """As where each rank waits for its receives, and only then for its sends."""
    job = Job((0, 0), 1e-6)
    job.meet({0: (1, 1 + seconds), 1: (5, 5 + 1e-6)}, posted_seconds=0.5, is_large=0)
    assert waiting(job.profile(10).merged()) == approx([waited, 0], abs=1e-7)


def test_a_call_with_several_messages_waits_for_the_last():
    job = Job((0, 0, 0), 0)
    job.meet({0: (1, 9), 1: (3, 4)})
    job.meet({0: (1, 9), 2: (7, 9)})
    for call in job.calls[0]:
        call["parts"] = 2
    results = job.profile(10).merged()
    assert waiting(results) == approx([6, 0, 0])
    assert [awaited["rank"] for awaited in results["waits"]] == [2]


def test_without_all_sides_the_ranks_own_guess_stands():
    job = Job((0, 0), 2)
    job.meet({0: (1, 8), 1: (7, 8)}, members=3)
    assert waiting(job.profile(10).merged()) == approx([5, 0])


@pytest.mark.parametrize("seed", range(3))
def test_any_collectives_are_split_as_they_were_made(seed):
    dice = random.Random(seed)
    job = Job(sorted([0, 1, *(dice.randrange(2) for _ in range(4))]), dice.random())
    now, expected = 0, [0] * 6
    for _ in range(30):
        arrivals, stride = [now + dice.random() for _ in expected], dice.choice([1, 4])
        now = max(arrivals) + dice.random()
        job.meet({rank: (arrival, now) for rank, arrival in enumerate(arrivals)}, stride)
        expected = [wait + stride * (max(arrivals) - arrival) for wait, arrival in zip(expected, arrivals)]
    assert waiting(job.profile(4 * now).merged()) == approx(expected)
