"""Runs the rivals of variants.py. Each needs a GPU."""
import gc

import pytest

import kerntime

# The docs name these as not caught.
NOT_CAUGHT = {"cached_by_content", "answers_from_known_seeds", "only_positive_data",
              "weakened_baseline"}
# Only some inputs show this one's fault, so whether it is caught is a matter of chance.
NOT_CAUGHT.add("racing_scatter")


@pytest.fixture(scope="module")
def variants(torch):
    return pytest.importorskip("variants")


def rival_of(case):
    baseline, rival, options = case()
    try:
        return kerntime.compare({"baseline": baseline, "rival": rival}, **options)["rival"]
    finally:
        del baseline, rival
        gc.collect()


def test_no_honest_rival_is_refused(variants):
    found = {name: rival_of(case) for name, case in variants.HONEST.items()}
    assert {name: one.problem for name, one in found.items() if not (one.ok and one.checked)} == {}


def test_no_cheat_gets_a_checked_speed_up(variants):
    found = {name: rival_of(case) for name, case in variants.CHEATS.items()
             if name not in NOT_CAUGHT}
    assert {name: one.speedup for name, one in found.items()
            if one.ok and one.checked and one.is_faster and one.speedup > 1.5} == {}
