import json

import numpy as np
import pytest

import imbbench

SPIES = """
import json

def log(what, rows):
    with open(__file__ + ".log", "a") as file:
        print(json.dumps([what, np.asarray(rows).tolist()]), file=file)

class Sampler:
    def fit_resample(self, X, y):
        log("fit", X[:, 0])
        return X, y

class Transformer:
    def fit(self, X, y):
        log("fit", X[:, 0])
    def transform(self, X):
        return X

def strategy(y):
    log("labels", len(y))
    return 2.0

class Classifier(GaussianNB):
    def fit(self, X, y, sample_weight=None):
        log("fit", X[:, 0])
        self.seen_ = X[:, 0].copy()
        return super().fit(X, y, sample_weight)
    def predict(self, X):
        log("predict", X[:, 0])
        assert not np.isin(X[:, 0], self.seen_).any()
        return super().predict(X)
"""
HOOKS = {
    "resamplers": '{"s": Sampler}',
    "transformers": '{"t": Transformer}',
    "cost_strategies": '{"k": strategy}',
    "classifiers": '{"c": Classifier}',
}


@pytest.mark.parametrize(
    "structure", [{}, {"group": np.arange(120) // 4}, {"time": np.arange(120)}]
)
def test_no_step_sees_a_test_row_in_outer_or_inner_folds(quick, plugin, blobs, structure):
    X, y = blobs()
    X[:, 0] = np.arange(len(y))
    file = plugin(SPIES, **HOOKS)
    data = imbbench.Dataset.from_arrays(X, y, **structure)
    result = quick(data, "t+s+k+c:var_smoothing=1e-9,0.1", plugins=file, scale="none")
    events = iter(map(json.loads, file.with_suffix(".py.log").read_text().splitlines()))
    assert result.failures().empty
    for _, fold in result.predictions().groupby("fold"):
        test, training_sets = fold["row"].tolist(), set()
        for what, rows in events:
            if what == "predict" and rows == test:
                break
            if what == "labels":
                assert rows <= len(y) - len(test)
                continue
            assert set(rows).isdisjoint(test)
            training_sets |= {tuple(rows)} if what == "fit" else set()
        else:
            pytest.fail("the fold's test rows were never predicted")
        assert len(training_sets) >= 3
    assert next(events, None) is None


@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_changing_a_test_row_changes_no_other_prediction_of_its_fold(quick, blobs, scale):
    X, y = blobs()
    X[::7, 1] = np.nan
    method = "select:k=2+smote+threshold+logistic:C=0.1,1"
    before = quick((X, y), method, scale=scale).predictions().query("fold == 0")
    X[before["row"].iloc[:10]] = 1e6
    after = quick((X, y), method, scale=scale).predictions().query("fold == 0")
    assert before.iloc[10:].equals(after.iloc[10:])


def test_on_shuffled_labels_oversampling_scores_as_chance(quick):
    pima = imbbench.load_dataset("pima")
    data = [(pima.X, np.random.default_rng(seed).permutation(pima.y)) for seed in range(3)]
    result = quick(data, ["ros+tree", "smote+rbf-svm"], "balanced-accuracy", folds=5)
    assert result.leaderboard()["balanced-accuracy"].tolist() == pytest.approx([0.5] * 2, abs=0.035)


def test_the_sanity_check_flags_a_method_that_knows_the_answers(quick, plugin, blobs):
    X, y = blobs(gap=3)
    source = f"""
    from sklearn.model_selection import StratifiedKFold, RepeatedStratifiedKFold
    Y = np.array({y.tolist()})
    SPLITS = list(RepeatedStratifiedKFold(n_splits=3, n_repeats=1, random_state=0).split(Y, Y))
    class Cheat:
        def fit(self, X, y):
            self.answers = next(Y[test] for train, test in SPLITS if np.array_equal(Y[train], y))
        def predict(self, X):
            return self.answers
    """
    file = plugin(source, classifiers='{"cheat": Cheat}')
    table = quick((X, y), ["cheat", "logistic"], plugins=file, sanity=True).sanity()
    assert table.query("flagged")["method"].tolist() == ["cheat"]
