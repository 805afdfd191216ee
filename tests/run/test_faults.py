"""Plugins that misbehave, in real worker processes."""

import weakref

import psutil
import pytest
from sklearn.dummy import DummyClassifier

import imbbench
from imbbench.run.executors import local

SOURCE = """
import ctypes, faulthandler, subprocess, warnings

def faulty(fit=None, predict=None, proba=None):
    class Faulty:
        def fit(self, X, y):
            fit and fit(X, y)
        def predict(self, X):
            return predict(X) if predict else np.zeros(len(X))
        if proba:
            def predict_proba(self, X):
                return proba(X)
    return Faulty

def interrupt(X, y):
    raise KeyboardInterrupt

def vandal(X, y):
    print("noise on stdout")
    X[:], y[:] = 0, 0
    np.random.seed(7)
    np.seterr(all="raise")
    warnings.simplefilter("error")

def spawn_and_hang(X, y):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    open(__file__ + ".pid", "w").write(str(child.pid))
    child.wait()

class Legacy(GaussianNB):
    def predict(self, X):
        return np.random.randint(2, size=len(X))

ALL = {
    "raises": faulty(lambda X, y: 1 / 0),
    "segfaults": faulty(lambda X, y: faulthandler.disable() + len(ctypes.string_at(0))),
    "hangs": faulty(lambda X, y: ctypes.PyDLL(None).sleep(600)),
    "spawns": faulty(spawn_and_hang),
    "exits": faulty(lambda X, y: sys.exit(0)),
    "stops": faulty(lambda X, y: ctypes.CDLL(None).exit(0)),
    "interrupts": faulty(interrupt),
    "nan": faulty(predict=lambda X: np.full(len(X), np.nan)),
    "short": faulty(predict=lambda X: np.zeros(len(X) - 1)),
    "unknown": faulty(predict=lambda X: np.full(len(X), -1)),
    "text": faulty(predict=lambda X: np.full(len(X), "1")),
    "fraction": faulty(predict=lambda X: np.full(len(X), 0.7)),
    "nan-proba": faulty(proba=lambda X: np.full((len(X), 2), np.nan)),
    "no-proba": faulty(proba=lambda X: np.full((len(X), 2), 3.0)),
    "vandal": faulty(vandal),
    "legacy": Legacy,
}
"""
CAUSES = {
    "raises": "ZeroDivisionError: division by zero (plug.py, line",
    "segfaults": "SIGSEGV",
    "hangs": "timeout of 2 s",
    "spawns": "timeout of 2 s",
    "exits": "SystemExit",
    "stops": "exit status 0",
    "interrupts": "KeyboardInterrupt",
    "nan": "NaN from predict",
    "short": "wrong length",
    "unknown": "unknown label -1",
    "text": "unknown label '1'",
    "fraction": "unknown label 0.7",
    "nan-proba": "NaN from predict_proba",
    "no-proba": "sum to 1",
}
SOUND = ["smote+tree", "legacy", "logistic"]


def test_each_fault_fails_alone_with_its_cause(plugin, blobs, capfd):
    file = plugin(SOURCE, classifiers="ALL")
    options = {"plugins": file, "folds": 2, "timeout": 2}
    result = imbbench.compare(blobs(), ["vandal", *CAUSES, *SOUND], jobs=2, **options)
    causes = dict(result.failures()[["method", "cause"]].to_numpy())
    assert causes.keys() == CAUSES.keys()
    assert [name for name in CAUSES if CAUSES[name] not in causes[name]] == []
    alone = imbbench.compare(blobs(), SOUND, jobs=0, **options)
    assert result.view(methods=SOUND).predictions().equals(alone.predictions())
    assert capfd.readouterr().out == ""
    child = int(file.with_suffix(".py.pid").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_a_quick_method_that_crashes_on_one_late_fold_fails_alone(plugin, blobs, no_trial_fits):
    X, y = blobs()
    rows = imbbench.compare((X, y), "majority", jobs=0).predictions().query("fold == 7")["row"]
    X[rows.iloc[0], 0] = 1e6
    crash = "lambda X, y: X.max() < 1e6 and faulthandler.disable() + len(ctypes.string_at(0))"
    file = plugin(SOURCE, classifiers=f'{{"late": faulty({crash})}}')
    methods = ["majority", "late", "naive-bayes"]
    result = imbbench.compare((X, y), methods, plugins=file, scale="none", jobs=1)
    assert result.failures()[["method", "folds"]].to_numpy().tolist() == [["late", 1]]


def test_a_failure_exits_with_1_and_the_rest_is_written(run_main, plugin, tmp_path):
    file = plugin(SOURCE, classifiers="ALL")
    done = run_main("compare", "haberman", "--plugin", file, "-m", "raises", "-m", "tree")
    assert done.returncode == 1
    assert "ZeroDivisionError" in done.stderr
    assert "\nhaberman,raises,," in (tmp_path / "imbbench-results/scores.csv").read_text()


@pytest.mark.parametrize("can_fork", [True, False])
def test_predictions_are_the_same_wherever_they_are_made(plugin, monkeypatch, can_fork):
    class Local(imbbench.make_estimator("tree").__class__):
        pass

    plugin("SHIFT = 0.25", file="beside.py")
    source = "def shifted():\n    import beside\n    return GaussianNB(var_smoothing=beside.SHIFT)"
    options = {"plugins": plugin(source, classifiers='{"shifted": shifted}'), "folds": 2}
    methods = {text: text for text in ("smote+tree", "rus+cs-elm:cost_ratio=1,5", "shifted")}
    methods["local"] = Local("rus+knn")
    expected = imbbench.compare(["haberman", "glass2"], methods, jobs=0, **options).predictions()
    monkeypatch.setattr(local, "_CAN_FORK", can_fork)
    for jobs in (1, 5) if can_fork else (1,):
        found = imbbench.compare(["glass2", "haberman"], methods, jobs=jobs, **options)
        assert found.view(datasets=["haberman", "glass2"]).predictions().equals(expected)


def test_another_seed_gives_other_splits(quick):
    first, second = (quick("haberman", "majority", seed=seed).predictions() for seed in (0, 1))
    assert not first["row"].equals(second["row"])


def test_workers_have_one_thread_each(plugin, blobs, monkeypatch):
    from threadpoolctl import threadpool_limits

    source = """
    from threadpoolctl import threadpool_info
    class Counts(GaussianNB):
        def predict(self, X):
            return np.full(len(X), {pool["num_threads"] for pool in threadpool_info()} == {1})
    """
    with threadpool_limits(2):
        result = imbbench.compare(blobs(), "n", plugins=plugin(source, classifiers='{"n": Counts}'))
    assert result.predictions()["y_pred"].all()


def test_a_model_that_refers_to_itself_is_freed_before_the_next_fold(quick, no_trial_fits):
    alive, counts = weakref.WeakSet(), []

    class Cyclic(DummyClassifier):
        def fit(self, X, y):
            counts.append(len(alive))
            alive.add(self)
            self.rows_, self.itself_ = X, self
            return super().fit(X, y)

    assert quick("haberman", {"cyclic": Cyclic()}).failures().empty
    assert counts == [0, 0, 0]
