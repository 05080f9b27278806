import math

import pytest
from scipy import stats

from probe.results.statistics import Estimate, difference, unpaired_difference
from probe.results.wording import joined

FIRST, SECOND = {0: 0.1, 1: 0.5, 2: 0.9, 3: 0.4}, {3: 0.55, 2: 1.0, 1: 0.6, 0: 0.3}


def test_intervals_are_students_t_and_stay_within_a_shares_range():
    estimate = Estimate.of(FIRST.values())
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.ttest_1samp(list(FIRST.values()), 0).confidence_interval()
    )
    assert Estimate.of_scores([1, 1, 0.5]).high == 1
    assert math.isnan(Estimate.of([0.5, math.nan]).low)


def test_differences_are_paired_by_seed_where_they_can_be():
    after, before = [SECOND[seed] for seed in FIRST], list(FIRST.values())
    paired = difference(FIRST, SECOND)
    assert (paired.low, paired.high) == pytest.approx(
        stats.ttest_rel(after, before).confidence_interval()
    )
    unpaired = difference(FIRST, {seed + 10: value for seed, value in SECOND.items()})
    assert unpaired.mean == pytest.approx(paired.mean) and unpaired.low < 0 < paired.low


@pytest.mark.filterwarnings("error")
def test_an_unpaired_interval_is_welchs_even_where_one_side_does_not_vary():
    first, second = [0.1, 0.5, 0.9], [0.55, 1.0, 0.6, 0.3, 0.7]
    estimate = unpaired_difference(first, second)
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    )
    assert unpaired_difference([0.3] * 4, first).low == pytest.approx(Estimate.of(first).low - 0.3)


def test_differences_that_only_floats_tell_apart_get_no_interval():
    gain = difference({0: 0.0, 1: 0.2}, {0: 0.1, 1: 0.3})
    assert str(gain) == "0.10 (all equal)"


def test_things_are_listed_as_in_a_sentence():
    assert [joined(range(count)) for count in range(4)] == ["", "0", "0 and 1", "0, 1 and 2"]
