import json

import numpy as np
import pandas as pd
import pytest
from imblearn.metrics import geometric_mean_score

import imbbench
from imbbench import InputError
from imbbench.data.prediction import Prediction
from imbbench.fit.resolve.metric import resolve_metric
from imbbench.registry.discovery import Registry
from imbbench.results.subgroups import BY, served_worse
from imbbench.stats.scoring import ScoredRows, Scorer

METHOD = "balanced+logistic"


def patients(seed=0, size=900):
    """At site B the measurement tells nothing. One site has no positive, and some are not known."""
    random = np.random.default_rng(seed)
    ill, site = random.random(size) < 0.2, random.choice(list("ABC"), size).astype(object)
    ill[:2], site[:2], site[2:30] = False, "tiny", None
    x = random.normal(size=size) + 3 * ill * (site != "B")
    age = random.integers(5, 90, size)
    return pd.DataFrame({"x": x, "site": site, "age": age, "ill": np.where(ill, "yes", "no")})


def worse(result):
    return [one.fields["value"] for one in result.findings() if one.code == "subgroup-worse"]


def test_with_several_classes_the_one_that_is_counted_is_named(quick):
    table = patients()
    table.loc[table["age"] > 83, "ill"] = "unsure"
    scores = quick(table, METHOD, by="site").subgroups()
    assert set(scores["positive_class"]) == {"unsure"}
    assert scores["positives"].sum() == (table["ill"] == "unsure").sum()


@pytest.mark.parametrize("drop", [[], ["site"]])
def test_subgroups_are_scored_apart_and_change_no_prediction(quick, drop):
    table = patients()
    result = quick(table, METHOD, drop=drop, by="site")
    rows = result.predictions()
    pd.testing.assert_frame_equal(rows, quick(table, METHOD, drop=drop).predictions())
    scores = result.subgroups().set_index("value")
    assert scores.index.tolist() == ["A", "B", "C", "tiny", "(blank)"]
    sites = table["site"].fillna("(blank)").to_numpy()[rows["source_row"]]
    for site, own in rows.groupby(sites):
        row = scores.loc[site]
        assert (row["rows"], row["caught"]) == (len(own), (own["y_true"] & own["y_pred"]).sum())
        if site != "tiny":
            assert row["gmean"] == pytest.approx(geometric_mean_score(own["y_true"], own["y_pred"]))
            assert row["ci_low"] < row["score"] <= row["ci_high"]
    assert np.isnan(scores.loc["tiny", "gmean"])
    assert worse(result) == ["B"]
    assert "site" not in result.methods_paragraph()


def test_a_stored_run_keeps_the_subgroups_of_a_column_that_is_also_a_cost(quick, tmp_path):
    table, metrics = patients(), ["gmean", "cost:fn=@age"]
    quick(table, METHOD, metrics, out=tmp_path, by=["age", "site"])
    result = imbbench.open_results(tmp_path)
    ages = result.subgroups().query("column == 'age'")
    assert ages["value"].iloc[0] == f"5 to {table['age'].quantile(0.25, 'lower')}"
    assert ages["rows"].between(200, 250).all()
    assert (ages["rows"] @ ages[metrics[1]]) == pytest.approx(result.counts()["cost"].item())
    assert "subgroups-cut" in [finding.code for finding in result.findings()]
    assert worse(result) == ["B"]
    assert len(pd.read_csv(tmp_path / "subgroups.csv")) == 9


@pytest.mark.parametrize(
    ("by", "cause"),
    [("ill", "is the target"), ("sit", "mean 'site'"), ("id", "900 different"), ("day", "dates")],
)
def test_columns_that_make_no_subgroups_are_refused(quick, by, cause):
    days = pd.date_range("2020-01-01", periods=900).astype(str)
    table = patients().assign(id=[f"p{row}" for row in range(900)], day=days)
    with pytest.raises(InputError, match=cause):
        quick(table, METHOD, target="ill", drop="id", by=by)


def test_evaluate_scores_the_subgroups_of_the_new_rows(run_main, tmp_path):
    model = imbbench.fit_model(patients(), METHOD, drop="site")
    model.save(tmp_path / "model")
    new = patients(seed=1)
    pd.concat([patients()[:100], new]).to_csv(tmp_path / "new.csv", index=False)
    printed = run_main("evaluate", "model", "new.csv", "--by", "site", "--format", "json")
    rows = {row["value"]: row for row in json.loads(printed.stdout)["subgroups"]}
    own = new[new["site"] == "B"]
    assert rows["B"]["gmean"] == pytest.approx(geometric_mean_score(own["ill"], model.predict(own)))
    assert "site is 'B' are served clearly worse" in printed.stderr


@pytest.mark.parametrize("rows_of_a_group", [1, 10])
def test_subgroups_that_are_served_alike_raise_few_alarms(rows_of_a_group):
    """They differ in their shares of positives, and the rows of a group are copies."""
    random, metric = np.random.default_rng(0), resolve_metric("f1", Registry(kinds=["metric"]))
    alarms, groups = 0, np.arange(400).repeat(rows_of_a_group)
    for _ in range(40):
        site = random.integers(0, 5, 400)
        y = (random.random(400) < 0.1 + site / 10).astype(int)
        said = Prediction((y ^ (random.random(400) < 0.25))[groups])
        columns = {BY + "site": site.astype(str)[groups]}
        rows = ScoredRows.of(["no", "yes"], y[groups], groups=groups, columns=columns)
        (finding,) = served_worse(Scorer.of(rows, {"m": [said]}), "m", metric, 0.05)
        alarms += finding.code == "subgroup-worse"
    assert alarms <= 3


def test_the_quarters_of_a_measurement_have_short_names(quick):
    table = patients()
    table.insert(0, "dose", np.linspace(10, 10.4, len(table)))
    found = quick(table, METHOD, by="dose").subgroups()
    assert found["value"].str.len().max() <= len("10.01 to 10.11")
    assert found["rows"].tolist() == [len(table) // 4] * 4
