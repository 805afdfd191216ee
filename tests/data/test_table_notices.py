import numpy as np
import pandas as pd
import pytest

from imbbench import Dataset

ROWS = 600
Y = np.arange(ROWS) % 10 == 3
NOISE = np.random.default_rng(0).normal(size=ROWS)
SHUFFLED = np.random.default_rng(1).permutation(ROWS)


def notices(columns, y=Y, **options):
    frame = pd.DataFrame({"noise": NOISE, **columns, "y": y})
    return Dataset.from_frame(frame, **options).notices


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"x": [f"town {n % 200}" for n in SHUFFLED]}, "more than 50 different values in 'x'"),
        ({"x": NOISE - 9 * Y}, "almost perfectly by 'x'"),
        ({"x": np.where(Y, "closed", "open")}, "almost perfectly by 'x'"),
        ({"x": np.where(Y, NOISE, np.nan)}, "almost perfectly by 'x'"),
        ({"x": np.where(Y, 2, 1 + 2 * (NOISE > 0))}, "almost perfectly by 'x'"),
        ({"x": Y * (1 + NOISE**2), "sparse": SHUFFLED % 7 == 0}, "almost perfectly by 'x'"),
        ({"x": np.nan}, "Every value is missing in 'x'"),
        ({"x": 3}, "only one value in 'x'"),
        ({"x": "same"}, "only one value in 'x'"),
        ({"x": np.where(SHUFFLED < 2, -np.inf, NOISE)}, "2 infinite values in 'x'"),
    ],
)
def test_each_kind_of_column_gets_its_one_notice(columns, words):
    (notice,) = notices(columns)
    assert words in notice


def test_ordinary_columns_get_none():
    columns = {
        "useful": NOISE + 2 * Y,
        "paid": (SHUFFLED**2 + 7),
        "lipid": SHUFFLED // 4,
        "kind": np.where(NOISE > 0, "a", "b"),
    }
    assert notices(columns) == ()


def test_a_copy_of_a_multiclass_target_is_found():
    y = SHUFFLED % 3
    assert "almost perfectly by 'x'" in notices({"x": y * 10}, y)[0]


def test_chance_separation_of_a_tiny_class_among_many_columns_is_no_leak():
    X = np.random.default_rng(0).normal(size=(30, 3000))
    y = np.arange(30) < 2
    assert (X[y].min(axis=0) > X[~y].max(axis=0)).any()
    assert Dataset.from_arrays(X, y).notices == ()


def test_a_label_on_one_row_is_pointed_out():
    y = np.where(np.arange(ROWS) == 7, "yse", np.where(Y, "yes", "no"))
    assert "'yse' (row 8)" in notices({}, y)[0]
