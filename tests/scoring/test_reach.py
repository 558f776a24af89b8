import pytest

from support import own_suite, scored, sequence_row, write_rows

DISTANCES = [50, 150, 300, 700, 1500, 2000]


def reach(right, distances=DISTANCES, episodes=12):
    """`right` is how many of the episodes at each distance are answered rightly."""
    rows = [sequence_row("4821".ljust(4 * each)) for each in distances for _ in range(episodes)]
    answers = ["4821" if n < count else "?" for count in right for n in range(episodes)]
    path = write_rows({"id": f"mine/t/{n}/0", "prediction": a} for n, a in enumerate(answers))
    suite = own_suite(rows, extra="window_tokens = 400")
    return scored(path, "--suite", suite)["entries"][0]["tasks"]["t"]["reach"]


@pytest.mark.parametrize(
    ("right", "tokens"),
    [
        ([12, 12, 12, 0, 0, 0], 400),
        ([12, 5, 12, 12, 12, 12], 100),
        ([12, 6, 6, 6, 6, 6], 2000),
        ([8, 4, 4, 4, 4, 3], 1600),
    ],
)
def test_it_ends_before_the_first_band_under_half_of_the_nearest(right, tokens):
    assert reach(right)["value"] == tokens


def test_its_interval_takes_in_the_bands_that_may_have_fallen():
    assert reach([12, 12, 12, 0, 0, 0]) == {"value": 400, "low": 400, "high": 400}
    assert reach([12, 12, 7, 0, 0, 0]) == {"value": 400, "low": 200, "high": 400}


def test_it_needs_three_bands_and_a_nearest_one_surely_above_chance(demo_rows):
    assert reach([12, 12], DISTANCES[:2]) is None
    assert reach([1, 12, 12, 12, 12, 12]) is None
    floor = scored(demo_rows / "demo/floor")["entries"][0]["tasks"]["dialong"]
    assert (floor["metrics"]["accuracy"]["value"], floor["reach"]) == (50, None)
