import math

import pytest

from probe.results.rounding import decimal, fixed, percent, telling_apart


@pytest.mark.parametrize(
    ("value", "as_decimal", "as_percent"),
    [
        (0.925, "0.93", "93%"),
        (0.125, "0.13", "13%"),
        (1, "1.00", "100%"),
        (0, "0.00", "0%"),
        (0.997, "0.997", "99.7%"),
        (0.0006, "0.001", "0.1%"),
        (-0.003, "-0.003", "-0.3%"),
        (499_999 / 500_000, "0.999998", "99.9998%"),
        (-1e-9, "0.00", "0%"),
        (1 - 1e-9, "1.00", "100%"),
        (24.0, "24.00", "2400%"),
        (math.nan, "–", "–"),
    ],
)
def test_a_decimal_and_a_percentage_have_the_same_digits(value, as_decimal, as_percent):
    assert (decimal(value), percent(value)) == (as_decimal, as_percent)


def test_one_in_very_many_is_not_none_though_a_weight_that_small_is():
    assert (percent(1 / 500_000), decimal(1 / 500_000)) == ("0.0002%", "0.00")


@pytest.mark.parametrize(
    ("value", "other", "text"),
    [
        (0.8996, 0.9, "0.8996"),
        (0.7, 0.9, "0.70"),
        (0.1 + 0.2, 0.3, "0.30"),
        (0.5, math.inf, "0.50"),
    ],
)
def test_numbers_get_more_places_only_to_tell_them_apart(value, other, text):
    assert telling_apart(value, other)(value) == text


def test_fixed_places_round_halves_up_too_and_have_no_negative_zero():
    values = 0.925, 0.125, 0.997, -0.003, -0.5, math.nan
    assert list(map(fixed, values)) == ["0.93", "0.13", "1.00", "0.00", "-0.50", "–"]
