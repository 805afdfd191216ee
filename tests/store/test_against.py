"""``--against``: stored results give what computing them gives, and are never mixed with others."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.naive_bayes import GaussianNB

import imbbench
from imbbench import InputError
from imbbench.store.shipped import read_part, write_part
from imbbench_plugins.classifiers.naive_bayes import NaiveBayes

DATA = ["haberman", "zoo-3"]
TUNED, FAILING = "tree:max_depth=1,3", "knn:n_neighbors=999"
STORED = ["naive-bayes", "rus+naive-bayes", TUNED, FAILING]
MINE = "tree:max_depth=2"
METRICS = ["gmean", "mcc", "roc-auc", "average-precision"]
PLUGIN = """
import numpy as np
from imbbench import describe, hookimpl

def margin(y_true, y_score):
    return np.mean(y_score * (2 * y_true - 1))

def top_three(y_true, y_score):
    return y_true[np.argsort(-y_score, kind="stable")[:3]].mean()

@hookimpl
def imbbench_metrics():
    return {"margin": margin, "top-three": top_three}

@hookimpl
def imbbench_stored_results():
    return {"lab": describe(lambda: PARTS, help="The data favours trees.")}
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory, store_only):
    """A finished run, and a plugin that ships the same results as `lab`."""
    home = tmp_path_factory.mktemp("against")
    record = store_only(DATA, STORED, out=home / "run")._scope.record
    for name in DATA:
        write_part(home / "parts", record.select(STORED, {name: name}))
    (home / "lab.py").write_text(PLUGIN.replace("PARTS", repr(str(home / "parts"))))
    return home


@pytest.fixture
def run(home, quick):
    def run(methods=MINE, metrics="gmean", data=DATA, **options):
        options = {"against": "lab", "plugins": [home / "lab.py"]} | options
        return quick(data, methods, metrics, **options)

    return run


def notice(result, code):
    (found,) = [note for note in result._scope.record.notices if note.code == code]
    return found


def stored_in(result):
    return result._scope.record.stored


def test_every_table_is_that_of_computing_them_all(run, home):
    computed = {}
    for against, data in ("lab", DATA), ("lab", "haberman"), (home / "run", DATA):
        options = {"metrics": METRICS, "data": data, "control": "naive-bayes"}
        found = run(against=against, **options)
        if (fresh := computed.get(str(data))) is None:
            fresh = computed[str(data)] = run([MINE, *STORED], against=None, **options)
        assert stored_in(found) == STORED
        assert found._scope.record.origins[TUNED].sources == [str(against)]
        for metric in "gmean", "average-precision":
            ours, theirs = found.view(metric), fresh.view(metric)
            pairs = ours.pairwise()
            for side in "ab":
                marked = pairs.pop(f"{side}_origin") == f"stored from {against}"
                assert marked.tolist() == pairs[side].isin(STORED).tolist()
            assert_frame_equal(pairs, theirs.pairwise())
            columns = ["method", metric, "mean_rank", "ci_low", "ci_high", "contender"]
            assert_frame_equal(ours.leaderboard()[columns], theirs.leaderboard()[columns])
        assert_frame_equal(found.scores()[METRICS], fresh.scores()[METRICS])
        assert_frame_equal(found.datasets(), fresh.datasets())
        for table in "choices", "failures":
            marked = getattr(found, table)()
            assert_frame_equal(marked.drop(columns="origin"), getattr(fresh, table)())


@pytest.mark.parametrize("options", [{}, {"average": "folds"}, {"prevalence": 0.05}])
def test_scores_found_while_the_folds_ran_are_those_found_afterwards(quick, tmp_path, options):
    quick(DATA, STORED[:2], "f1", out=tmp_path / "stored", **options)
    result = quick(DATA, MINE, "f1", against=tmp_path / "stored", out=tmp_path / "new", **options)
    opened = imbbench.open_results(tmp_path / "new")
    for metrics in ["f1"], ["average-precision"]:
        assert_frame_equal(*(one.view(metrics=metrics).spread() for one in (result, opened)))


def test_parts_that_were_built_apart_name_every_processor_and_version(run, home, tmp_path):
    for name, processor, used in zip(DATA, ("Quick", "Slow"), (np.__version__, "1.0"), strict=True):
        part = read_part(home / "parts" / f"{name}.part.gz")
        made = {
            label: replace(one, processor=processor, libraries={"numpy": used})
            for label, one in part.provenance.items()
        }
        write_part(tmp_path / "parts", replace(part, provenance=made))
    result = run(against=tmp_path / "parts")
    assert "CPU seconds on Quick or Slow." in notice(result, "stored").text
    changed = notice(result, "provenance-differs")
    assert f"numpy (1.0 or {np.__version__}, not {np.__version__})" in changed.text


def test_with_no_method_nothing_is_computed(run):
    totals = []
    result = run(None, progress=lambda done, total: totals.append(total))
    assert (list(result.methods), totals) == (STORED, [0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 4}, r"another folds= \(3, not 4\)"),
        ({"repeats": 2}, "another repeats="),
        ({"seed": 1}, r"another seed= \(0, not 1\)"),
        ({"scale": "minmax"}, "another scale="),
        ({"require": "tpr>=0.5"}, "another require="),
        ({"prevalence": 0.1}, "another prevalence="),
        ({"missing_indicators": True}, "another missing_indicators="),
        ({"data": "haberman", "drop": "Age"}, "other data"),
        ({"data": "haberman", "positive": "negative"}, "other data"),
        ({"data": ["haberman", "glass6"]}, "no results on 'glass6'.*leave out against="),
        ({"metrics": "margin"}, "'margin' needs the scores themselves"),
        ({"against": Path(__file__).parent}, "no results on.*Name other results"),
        ({"against": "lap"}, "Did you mean 'lab'"),
        ({"against": ["lab"]}, "one name"),
        ({"methods": None, "sanity": True}, "Name one to train"),
        ({"methods": None, "data": "haberman", "importance": True}, "Name one to train"),
        ({"challenge": "rus+naive-bayes"}, "Add it with methods="),
    ],
)
def test_what_cannot_be_compared_is_refused_before_anything_runs(run, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        run(out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_users_metric_of_ranks_is_exact_and_later_metrics_are_checked_too(run, home):
    found = run(None, ["gmean", "top-three"])
    fresh = imbbench.open_results(home / "run", [home / "lab.py"])
    assert found.scores()["top-three"].equals(fresh.view("top-three").scores()["top-three"])
    with pytest.raises(InputError, match="only labels and ranks"):
        found.view("margin")
    near = pytest.approx(fresh.view("brier").scores()["brier"].tolist(), abs=1e-3, nan_ok=True)
    assert found.view("brier").scores()["brier"].tolist() == near
    whole = run(None, "gmean", against=home / "run").view("brier")
    assert whole.scores()["brier"].equals(fresh.view("brier").scores()["brier"])


def test_a_view_by_another_metric_warns_of_the_stored_methods_that_were_tuned(run):
    def warned(result):
        found = [note for note in result.findings() if note.code == "stored-other-metric"]
        return [(note.place, note.fields["methods"]) for note in found]

    result = run()
    assert warned(result) == []
    assert warned(result.view("f1")) == [("warning", [TUNED])]
    assert warned(run(metrics="f1")) == []


def test_costs_by_row_price_the_stored_labels(run):
    options = {"metrics": "cost:fn=@Age:fp=20", "data": "haberman", "importance": False}
    found, fresh = run(None, **options), run("naive-bayes", against=None, **options)
    assert found.scores().iloc[0, 2] == fresh.scores().iloc[0, 2]
    assert notice(found, "stored-left-out").fields["methods"] == [TUNED]


def test_a_stored_method_that_is_named_is_computed_afresh_and_checked(run):
    result = run({"bayes": "naive-bayes", "mine": "tree: max_depth = 1, 3"})
    assert list(result.methods) == ["bayes", "mine", "rus+naive-bayes", FAILING]
    assert stored_in(result) == ["rus+naive-bayes", FAILING]
    assert notice(result, "stored-agrees").fields["methods"] == ["bayes", "mine"]


def test_a_twin_that_differs_has_its_labels_counted(run, monkeypatch):
    old = run(None).predictions(method="naive-bayes")["y_pred"]
    monkeypatch.setattr(NaiveBayes, "predict_proba", lambda _, X: np.eye(2)[[0] * len(X)])
    result = run("naive-bayes")
    new = result.predictions(method="naive-bayes")["y_pred"]
    assert notice(result, "stored-differs").fields["labels"] == (old != new).sum() > 0


def test_a_folders_methods_that_another_metric_would_change_are_left_out(quick, tmp_path):
    cut, by_goal, scoring = "threshold+naive-bayes", "bayes+naive-bayes", "svm:C=1,2"
    own_metric = "grid:w=0.5:high=2:step=1+naive-bayes"
    quick("zoo-3", ["naive-bayes", TUNED, cut, by_goal, scoring, own_metric], out=tmp_path)
    for metric, lost in {
        "gmean": [],
        "f1": [TUNED, cut, scoring],
        "wca:w=0.9": [TUNED, cut, by_goal, scoring],
        "average-precision": [TUNED, scoring],
        "brier": [TUNED, scoring],
    }.items():
        result = quick("zoo-3", "majority", metric, against=tmp_path)
        named = [note for note in result.findings() if note.code == "stored-left-out"]
        assert [label for note in named for label in note.fields["methods"]] == lost
        assert len(stored_in(result)) == 6 - len(lost)
        assert not set(lost) & set(result.methods)
    assert "give no probabilities, which brier needs: svm:C=1,2" in named[1].text


def test_a_failure_that_the_other_metric_caused_is_not_held_against_a_method(quick, tmp_path):
    quick("zoo-3", ["naive-bayes", "svm:C=1,2"], "brier", out=tmp_path)
    assert stored_in(quick("zoo-3", "majority", against=tmp_path)) == ["naive-bayes"]


def test_a_search_may_meet_stored_results_and_each_budget_is_shown(run):
    result = run(["naive-bayes", "majority"], data="zoo-3", search=3)
    assert "naive-bayes (lab)" in stored_in(result)
    assert "3 by naive-bayes, against 1 to 2 by each stored" in notice(result, "own-budgets").text
    assert f"2 by {TUNED}; one by the other 3." in notice(result, "stored-budgets").text


def test_a_stored_method_that_is_computed_again_has_no_budget_of_its_own(run):
    codes = [note.code for note in run([TUNED], data="zoo-3").findings()]
    assert "stored-agrees" in codes
    assert "own-budgets" not in codes


def test_a_stored_label_with_another_meaning_is_kept_apart(run):
    result = run({"naive-bayes": GaussianNB(priors=[0.5, 0.5])}, data="haberman")
    scores = result.scores().set_index("method")["gmean"]
    assert scores["naive-bayes (lab)"] == run(None, data="haberman").scores()["gmean"][0]
    assert scores["naive-bayes (lab)"] != scores["naive-bayes"]


def test_experiments_and_follow_ups_cover_the_methods_that_are_trained(run, tmp_path):
    data = imbbench.load_dataset("haberman")
    new = (data.X + 0.5).assign(Class=np.array(data.classes)[data.y])
    new.to_csv(tmp_path / "new.csv", index=False)
    options = {"sanity": True, "vary": "size=0.5", "holdout": tmp_path / "new.csv"}
    result = run("majority", data="haberman", importance=True, out=tmp_path / "out", **options)
    assert result.leaderboard()["method"][0] in STORED
    for table in result.sanity(), result.sweep(), result.holdout(), result.importance():
        assert set(table["method"]) == {"majority"}
    assert "only 'majority'" in notice(result, "stored-not-trained").text
    challenged = run("smote+naive-bayes", data="haberman", challenge="smote")
    assert challenged.challenge()["p"].count() >= 2
    assert not set(challenged.challenge()["rival"]) & set(stored_in(challenged))


def test_a_new_resampler_or_cost_meets_its_classifier_with_a_tuned_threshold(quick, tmp_path):
    quick("zoo-3", ["threshold+naive-bayes", "rus+tree"], out=tmp_path)
    methods = ["ros+naive-bayes", "balanced+tree", "rus+tree", "ros+c45", "threshold+c45"]
    result = quick("zoo-3", methods, against=tmp_path)
    assert result.challenge()[["method", "rival"]].to_numpy().tolist() == [
        ["ros+naive-bayes", "threshold+naive-bayes"],
        ["balanced+tree", "threshold+tree"],
        ["ros+c45", "threshold+c45"],
    ]
    assert list(result._scope.entrants) == methods
    assert stored_in(result) == ["threshold+naive-bayes"]
    assert result.challenge()["difference"].notna().all()


def test_imported_predictions_join_too(run, tmp_path):
    rows = imbbench.splits("haberman", folds=3).query("set == 'test'")
    rows.assign(method="naive-bayes", prediction=rows["truth"]).to_csv(tmp_path / "p.csv")
    result = run(None, data="haberman", predictions=[tmp_path / "p.csv"])
    assert list(result.methods) == ["naive-bayes", "naive-bayes (lab)", *STORED[1:]]
    assert result.scores()["gmean"][0] == 1


def test_the_store_opens_whole_without_the_source_and_resumes(run, tmp_path):
    first, counts = run(out=tmp_path), []
    run(out=tmp_path, progress=lambda *count: counts.append(count))
    assert counts == [(6, 6)]
    with pytest.raises(InputError, match="The latest is 1"):
        imbbench.open_results(tmp_path, comparison=2)
    opened = imbbench.open_results(tmp_path)
    assert (stored_in(opened), opened.notices()) == (STORED, first.notices())
    for table in "predictions", "timings", "leaderboard", "method_details":
        assert_frame_equal(getattr(opened, table)(), getattr(first, table)())
    counts.clear()
    run("naive-bayes", out=tmp_path, progress=lambda *count: counts.append(count))
    assert counts[0] == (0, 6)


@pytest.mark.parametrize("version", [1, 2])
def test_the_pinned_store_of_a_run_against_a_part_opens_whole(version):
    formats = Path(__file__).parents[1] / "formats"
    result = imbbench.open_results(formats / f"store-{version + 1}-against")
    result = result.view(metrics=["roc-auc"])
    expected = pd.read_csv(formats / f"part-{version}/scores.csv").query("dataset == 'haberman'")
    expected = expected.set_index("method")["roc-auc"]
    assert stored_in(result) == expected.index.tolist()
    assert result.scores()["roc-auc"][1:].tolist() == pytest.approx(expected.tolist(), nan_ok=True)


def test_a_merge_keeps_what_is_stored_and_prefers_what_was_computed(run, home, tmp_path, run_main):
    run(out=tmp_path / "a")
    run("naive-bayes", ["gmean", "brier"], against=None, out=tmp_path / "b")
    assert "Report:" in run_main("report", "a", "b").stdout
    merged = imbbench.open_results(tmp_path / "imbbench-merged").view(metrics=["gmean"])
    assert sorted(stored_in(merged)) == sorted(STORED[1:])
    assert sorted(merged.methods) == sorted([MINE, *STORED])
    notices = merged._scope.record.notices
    assert not any(n.code in ("provenance-differs", "merged-twice") for n in notices)
    second_lab = run("majority", against=tmp_path / "a", plugins=[])
    again = second_lab._scope.record.origins
    assert (again[MINE].sources, again[TUNED].sources) == ([str(tmp_path / "a")], ["lab"])
    assert notice(second_lab, "stored-about").text == "lab: The data favours trees."


def test_a_method_that_some_parts_lack_is_left_out(run, home, tmp_path):
    folder = shutil.copytree(home / "parts", tmp_path / "parts")
    write_part(folder, read_part(folder / "zoo-3.part.gz").select(STORED[1:]))
    result = run(against=folder)
    assert stored_in(result) == STORED[1:]
    assert notice(result, "stored-not-shared").fields["methods"] == ["naive-bayes"]


def test_a_labs_run_may_have_groups_time_several_classes_and_other_names(quick, blobs, tmp_path):
    X, y = blobs(150, 90)
    y[::3] = 2
    frame = pd.DataFrame(X, columns=[*"abc"]).assign(g=np.arange(240) // 4, t=range(240), y=y)
    for name in "old", "new":
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    options = {"metrics": ["gmean", "roc-auc"], "group": "g", "time": "t"}
    old = quick(tmp_path / "old.csv", "naive-bayes", out=tmp_path / "lab", **options)
    new = quick(tmp_path / "new.csv", MINE, against=tmp_path / "lab", **options)
    assert new.scores()["roc-auc"][1] == old.scores()["roc-auc"][0]
    with pytest.raises(InputError, match="other data"):
        quick(tmp_path / "old.csv", MINE, against=tmp_path / "lab", group="g")


def test_a_study_names_a_folder_beside_it(home, run_main):
    (home / "study.toml").write_text('data = "zoo-3"\nfolds = 3\nagainst = "run"\n')
    done = run_main("compare", "--study", home / "study.toml", "--format", "csv")
    assert "rus+naive-bayes" in done.stdout
    assert Path("imbbench-results/report.html").exists()


def test_with_no_data_a_folders_datasets_are_read_and_split_as_there(
    run_main, blobs, tmp_path, monkeypatch
):
    X, y = blobs()
    pd.DataFrame({"y": y, "a": X[:, 0], "b": X[:, 1]}).to_csv(tmp_path / "own.csv", index=False)
    first = "compare own.csv haberman --target y -m tree --folds 3 --seed 4 --jobs 0 --out lab"
    assert run_main(*first.split()).returncode == 0
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    second = ["compare", "-m", "naive-bayes", "--jobs", "0", "--against", "../lab"]
    assert run_main(*second).returncode == 0
    scores = imbbench.open_results().scores()
    assert scores.groupby("dataset")["method"].count().to_dict() == {"own": 2, "haberman": 2}
    assert "--folds" in run_main(*second, "--folds", "2").stderr
    (tmp_path / "own.csv").unlink()
    done = run_main(*second)
    assert (done.returncode, "No data was named, and the data of 'own'" in done.stderr) == (2, True)
