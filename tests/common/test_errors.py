import pytest

from taran_rl._common.errors import InputError, check_count, check_int, shown, unknown


@pytest.mark.parametrize(
    "given", [2_500_000, 2.5e6, "2500000", "2.5e6", "25E+5", "2500k", "2.5M", "2_500_000", "2,500,000"]
)
def test_a_count_is_read_however_it_is_spelt(given):
    count = check_count("steps", given, 1, 10**12)
    assert (count, type(count)) == (2_500_000, int)


@pytest.mark.parametrize(
    "given",
    [
        1.5,
        "1.000",
        "1,5",
        "0,100",
        "1.2345k",
        "1e-3",
        "1e999999999",
        "9" * 5000,
        "k",
        "",
        True,
        None,
        1e300,
        float("nan"),
    ],
    ids=lambda given: str(given)[:12],
)
def test_what_is_not_plainly_a_count_is_refused(given):
    with pytest.raises(InputError, match="steps must be a whole number"):
        check_count("steps", given, 1, 10**12)


def test_a_value_that_python_cannot_print_is_still_refused_in_words():
    deep = []
    for _ in range(100_000):
        deep = [deep]
    assert shown(deep) == "a huge list"
    with pytest.raises(InputError, match="not a huge int"):
        check_int("seed", 10**5000, 0, 9)
    assert "a huge int" in str(unknown("game", 10**5000, ["mini"]))
