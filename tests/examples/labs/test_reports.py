"""What a failed check says."""

import pytest

from examples.labs.checks.reports import WrongError, expect, expect_in_any_order, expect_list


def report_of(check, got, expected):
    with pytest.raises(WrongError) as wrong:
        check(got, expected)
    return [" ".join(part.split()) for part in str(wrong.value).split("\nGot:")]


@pytest.mark.parametrize("check", [expect, expect_list, expect_in_any_order])
def test_short_results_are_shown_in_full(check):
    rows = [(number, "word") for number in range(10, 50)]
    check(list(rows), rows)
    expected, got = report_of(check, rows[:-1], rows)
    assert str(rows) in expected and str(rows[:-1]) in got


@pytest.mark.parametrize("check", [expect, expect_list, expect_in_any_order])
def test_long_results_are_shown_where_they_differ(check):
    numbers = list(range(10_000))
    expected, got = report_of(check, [*numbers[:7777], "wrong", *numbers[7778:]], numbers)
    assert "7777" in expected + got and "wrong" in got
    assert len(expected + got) < 500
