from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from imblearn.metrics import geometric_mean_score
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_score, recall_score, roc_auc_score

from imbbench.deploy import expectation
from imbbench.store.models.archive import read_model

FORMAT_1 = Path(__file__).parents[1] / "formats" / "models-1"
EVALUATE = "evaluate model.imbbench new.csv"
SPY = """
from pathlib import Path
class Spy(GaussianNB):
    def fit(self, X, y):
        with open("sizes.txt", "a") as file:
            print(len(X), file=file)
        return super().fit(X, y)
"""


def scores(done):
    return {row["metric"]: row for row in done.json()["scores"]}


def test_scores_and_counts_equal_scikit_learns(succeed, customers):
    customers("train.csv")
    y = customers("new.csv", 1000, seed=1)["left"] == "yes"
    succeed("fit train.csv -m balanced+logistic")
    said = succeed("predict model.imbbench new.csv").table()
    flagged = said["prediction"] == "yes"
    done = succeed(f"{EVALUATE} --format json")
    expected = {
        "gmean": geometric_mean_score(y, flagged),
        "tpr": recall_score(y, flagged),
        "precision": precision_score(y, flagged),
        "roc-auc": roc_auc_score(y, said["probability"]),
    }
    found = scores(done)
    assert {name: row["score"] for name, row in found.items()} == pytest.approx(expected)
    (_, false), (missed, caught) = confusion_matrix(y, flagged)
    counts = done.json()["counts"]
    assert [counts[n] for n in ("caught", "missed", "false_alarms")] == [caught, missed, false]
    wilson = binomtest(caught, caught + missed).proportion_ci(method="wilson")
    assert (found["tpr"]["ci_low"], found["tpr"]["ci_high"]) == pytest.approx(wilson, abs=0.003)
    assert {row["status"] for row in found.values()} == {"within chance"}
    assert done.json()["drift"] == []
    for format in ("table", "csv", "markdown", "latex"):
        assert f"{expected['tpr']:.6f}"[:4] in succeed(f"{EVALUATE} --format {format}").stdout


def test_what_is_expected_of_a_model_that_memorises_is_honest(succeed, customers):
    customers("train.csv", 600)
    customers("new.csv", 4000, seed=1)
    assert "Expected on new rows: G-mean 0." in succeed("fit train.csv -m tree").stdout
    gmean = scores(succeed(f"{EVALUATE} --format json"))["gmean"]
    assert gmean["expected_low"] < gmean["score"] < gmean["expected_high"] < 0.9


@pytest.mark.parametrize("role", ["--group", "--time"])
def test_a_role_given_by_position_is_saved_by_name(succeed, customers, role):
    def first(frame):
        return pd.concat([pd.Series(frame.index // 4, name="2"), frame], axis=1)

    customers("train.csv", change=first)
    new = customers("new.csv", seed=1, change=first)
    new.assign(region="north")[["region", *new.columns[::-1]]].to_csv("moved.csv", index=False)
    new.drop(columns="2").to_csv("without.csv", index=False)
    succeed(f"fit train.csv -m logistic {role} 1 --target -1")
    assert succeed("evaluate model.imbbench moved.csv").stdout == succeed(EVALUATE).stdout
    assert "no such column" in succeed("evaluate model.imbbench without.csv").stderr


def test_the_expectation_keeps_groups_apart_and_their_column_is_remembered(succeed, customers):
    def copies(frame):
        return frame.assign(person=frame.index).loc[frame.index.repeat(5)]

    customers("train.csv", 150, change=copies)
    new = customers("new.csv", 150, seed=1, change=copies)
    succeed("fit train.csv -m knn:n_neighbors=1 --group person")
    grouped = scores(succeed(f"{EVALUATE} --format json"))["tpr"]
    assert grouped["expected"] < 0.8
    new.drop(columns="person").to_csv("new.csv", index=False)
    done = succeed(f"{EVALUATE} --format json")
    loose = scores(done)["tpr"]
    assert "--group person" in done.stderr
    assert grouped["ci_high"] - grouped["ci_low"] > 1.8 * (loose["ci_high"] - loose["ci_low"])


def test_a_large_fit_trains_again_on_only_part_of_its_rows(succeed, customers, plugin, monkeypatch):
    monkeypatch.setattr(expectation, "_ROWS_TRAINED", (100, 300))
    customers("train.csv", 1000)
    plugin(SPY, file="sizes.py")
    succeed("fit train.csv -m sizes.py:Spy")
    final, *calibrating, measuring = np.loadtxt("sizes.txt")
    assert (final, len(calibrating), measuring) == (1000, 5, pytest.approx(300, abs=1))


def test_a_model_file_holds_no_rows(succeed, customers):
    frame = customers("train.csv", 2000)
    succeed("fit train.csv -m logistic")
    with ZipFile("model.imbbench") as archive:
        facts = archive.read("model.json").decode()
    assert sum(f" {value}," in facts for value in frame["debt"].unique()) < 30
    assert Path("model.imbbench").stat().st_size < 15_000 + 4 * len(frame)


def test_a_model_gone_stale_is_called_worse(succeed, customers):
    customers("train.csv")
    customers("new.csv", seed=1, change=lambda frame: frame.assign(debt=-frame["debt"]))
    succeed("fit train.csv -m threshold+logistic --metric cost:fn=5 --require tpr>=0.8")
    printed = succeed(EVALUATE).stdout
    assert "worse than expected by cost:fn=5" in printed
    assert "tpr>=0.8 was broken" in printed
    assert "no evidence that any column" in printed
    customers("new.csv", 1000, seed=2)
    assert "tpr>=0.8 held" in succeed(EVALUATE).stdout


def test_other_costs_and_costs_by_row(succeed, customers, refusal):
    customers("train.csv")
    new = customers("new.csv", seed=1)
    succeed("fit train.csv -m threshold+logistic --drop amount --metric cost:fn=@amount:fp=2")
    flagged = succeed("predict model.imbbench new.csv").table()["prediction"] == "yes"
    cost = np.where(new["left"] == "yes", ~flagged * new["amount"], 2 * flagged)
    done = succeed(f"{EVALUATE} --format json")
    assert done.json()["counts"]["cost"] == pytest.approx(cost.sum())
    assert done.json()["scores"][0]["expected"] == pytest.approx(cost.mean(), rel=0.5)
    found = scores(
        succeed(f"{EVALUATE} --format json --metric cost:fn=1:fp=1.000001 --metric accuracy")
    )
    errors, accuracy = (row["expected"] for row in found.values())
    assert errors == pytest.approx(1 - accuracy, abs=1e-5)
    new.drop(columns="amount").to_csv("new.csv", index=False)
    assert "'amount'" in refusal(EVALUATE)


def test_a_down_sampled_training_file_is_no_drift_if_its_prevalence_was_given(succeed, customers):
    def thinned(frame):
        return frame[(frame["left"] == "yes") | (frame.index % 8 == 0)]

    customers("train.csv", 6000, base=-4, change=thinned)
    share = (customers("new.csv", 4000, seed=1, base=-4)["left"] == "yes").mean()
    succeed("fit train.csv -m logistic")
    assert {"left", "debt"} <= {
        d["column"] for d in succeed(f"{EVALUATE} --format json").json()["drift"]
    }
    succeed(f"fit train.csv -m logistic --prevalence {share}")
    done = succeed(f"{EVALUATE} --format json")
    assert (done.json()["drift"], scores(done)["precision"]["status"]) == ([], "within chance")


def test_labels_are_read_as_in_training(succeed, customers, refusal):
    def kinds(frame):
        return frame.assign(left=frame["left"].mask(frame["noise"] > 1, "paused"))

    customers("train.csv", change=kinds)
    new = customers("new.csv", seed=1, change=kinds)
    for positive, count in (("", None), ("--positive yes", (new["left"] == "yes").sum())):
        succeed(f"fit train.csv -m logistic {positive}")
        expected = succeed(f"{EVALUATE} --format json").json()
        assert count in (None, expected["counts"]["positives"])
        new.assign(left=new["left"].str.upper()).iloc[:, ::-1].to_csv("loud.csv", index=False)
        assert succeed("evaluate model.imbbench loud.csv --format json").json() == expected
    new.assign(left=new["left"].mask(new.index == 2, "maybe")).to_csv("new.csv", index=False)
    assert "'maybe' (line 4)" in refusal(EVALUATE)
    assert "1 row with no target" in succeed(f"{EVALUATE} --missing maybe").stderr
    assert "'maybe'" in succeed(f"{EVALUATE} --positive yes").stderr
    assert "cannot change" in refusal(f"{EVALUATE} --positive no")
    new.drop(columns="left").to_csv("new.csv", index=False)
    assert "--target" in refusal(EVALUATE)


@pytest.mark.parametrize("only", ["no", "yes"])
def test_one_class_gives_counts_and_no_misleading_score(succeed, customers, only):
    customers("train.csv")
    new = customers("new.csv", seed=1, change=lambda frame: frame[frame["left"] == only])
    succeed("fit train.csv -m logistic --metric cost:fn=5 --require fpr<=0.2")
    done = succeed(f"{EVALUATE} --format json")
    assert "No row has the class" in done.stderr
    assert [name for name, row in scores(done).items() if row["score"] is not None] == ["cost:fn=5"]
    assert (done.json()["counts"]["rows"], done.json()["drift"][0]["column"]) == (len(new), "left")
    succeed(EVALUATE)


@pytest.mark.parametrize("positives", [1, 5])
def test_few_positives_give_wide_intervals_or_the_cause(succeed, customers, positives):
    def few(frame):
        return frame[(frame["left"] == "no") | ((frame["left"] == "yes").cumsum() <= positives)]

    customers("train.csv", 200, change=few)
    customers("new.csv", 200, seed=1, change=few)
    fitted = succeed("fit train.csv -m balanced+logistic")
    tpr = scores(succeed(f"{EVALUATE} --format json"))["tpr"]
    assert tpr["ci_high"] - tpr["ci_low"] > 0.4
    assert (
        ("could not be measured" in fitted.stderr) == (tpr["expected"] is None) == (positives == 1)
    )


def test_a_model_of_format_1_is_scored_and_says_what_it_lacks(succeed, tmp_path):
    sample = FORMAT_1 / "threshold.imbbench"
    labels = pd.read_csv(sample.with_suffix(".csv"))["prediction"]
    pd.read_csv(FORMAT_1 / "rows.csv").assign(truth=labels).to_csv("new.csv", index=False)
    done = succeed("evaluate --target truth --metric accuracy --format json", sample, "new.csv")
    accuracy = scores(done)["accuracy"]
    assert (accuracy["score"], accuracy["expected"]) == (1, None)
    assert "drift is not checked" in done.stderr


def test_with_time_the_expectation_comes_from_later_rows(succeed, customers, monkeypatch):
    def turned(frame):
        return frame.assign(
            day=frame.index, debt=frame["debt"] * np.where(frame.index < 750, 1, -1)
        )

    monkeypatch.setattr(expectation, "_ROWS_TRAINED", (800, 800))
    customers("train.csv", 900, change=turned)
    customers("new.csv", seed=1, change=turned)
    succeed("fit train.csv -m logistic --time day")
    assert read_model(Path("model.imbbench"))[0].baseline.expectation.tested == 150
    assert scores(succeed(f"{EVALUATE} --format json"))["roc-auc"]["expected"] < 0.5


def test_a_file_sorted_by_class_gives_nothing_away(succeed, customers, plugin):
    source = """
    class Last(BaseEstimator):
        def fit(self, X, y): return self
        def predict(self, X): return (np.arange(len(X)) > 0.75 * len(X)).astype(int)
    """
    plugin(source, file="last.py")
    customers("train.csv")
    customers("new.csv", 1000, seed=1, change=lambda frame: frame.sort_values("left"))
    succeed("fit train.csv -m last.py:Last")
    done = succeed(f"{EVALUATE} --plugin last.py --trust --format json")
    assert scores(done)["gmean"]["score"] < 0.55


@pytest.mark.parametrize(
    ("format", "line"),
    [
        ("latex", r"{[}band] & \textless{}30 \textbar{} $\geq$5\% & "),
        ("markdown", r"| \[band\] | &lt;30 \| ≥5% | "),
    ],
)
def test_a_subgroups_name_stays_text_in_a_typeset_table(succeed, customers, format, line):
    def with_band(frame):
        return frame.assign(**{"[band]": np.resize(["<30 | ≥5%", "other"], len(frame))})

    customers("train.csv")
    customers("new.csv", seed=1, change=with_band)
    succeed("fit train.csv -m balanced+logistic")
    assert f"\n{line}" in succeed(f"{EVALUATE} --by [band] --format {format}").stdout
