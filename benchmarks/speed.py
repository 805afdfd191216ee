"""Time imbbench beside plain scripts, other libraries and its own last release."""

import argparse
import compileall
import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep, time
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import make_classification

import imbbench
from imbbench.registry.discovery import Registry
from imbbench.store.shipped import parts_in, read_part
from imbbench_datasets.hooks import field_folder

HERE = Path(__file__).resolve().parent
RELEASE = "d19e535"
JOBS = 2

DATASETS = ["pima", "haberman", "glass2", "ecoli3", "vehicle0", "yeast4"]
SAMPLERS = ["", "smote+", "oss+", "smote-enn+", "smote-tomek+"]
CLASSIFIERS = ["tree", "naive-bayes", "logistic", "knn"]
METRICS = ["gmean", "balanced-accuracy", "f1", "mcc", "roc-auc", "average-precision"]
FIELD_SAMPLE = "ctg_pathologic", ["auto", "tuned-lightgbm", "threshold+random-forest", "cs-svm"]
PLUGIN = """
from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    pass
"""
GROWING = f"""
import sys, numpy as np, imbbench
random = np.random.default_rng(0)
y = (random.random(int(sys.argv[1])) < 0.05).astype(int)
X = random.standard_normal((len(y), 50))
X[y == 1] += 0.3
assert imbbench.compare((X, y), ["cs-mcqp", "logistic"], out="out", jobs={JOBS}).failures().empty
"""


class Time(NamedTuple):
    """Seconds on the clock, and of the CPU in all processes."""

    wall: float
    cpu: float


class Python(NamedTuple):
    """An interpreter, and the environment variables to run it with."""

    path: str
    env: dict[str, str]

    def but(self, **variables):
        return Python(self.path, self.env | variables)

    def output(self, *arguments):
        """Run in an empty folder, and return what is printed."""
        with TemporaryDirectory() as empty:
            command = [self.path, *map(str, arguments)]
            done = subprocess.run(command, cwd=empty, env=self.env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        return done.stdout

    def process(self, *arguments):
        """Time a whole process."""
        start = clocks()
        self.output(*arguments)
        return Time(*clocks() - start)

    def compare(self, data, methods, *flags):
        return self.process(*comparing(data, methods, *flags))

    def share_after_store(self, *arguments):
        """Return the share of a comparison's time that comes after its last write to the store."""
        with TemporaryDirectory() as out:
            taken = self.process(*arguments, "--out", out)
            return (time() - Path(out, "results.sqlite").stat().st_mtime) / taken.wall

    def call(self, case, rounds):
        """Time one call of speed_cases.py, without its imports."""
        return Time(*map(float, self.output(HERE / "speed_cases.py", case, rounds).split()))

    def growing(self, rows):
        """Return the time, and the peak gigabytes of all processes with shared pages once."""
        with TemporaryDirectory() as empty:
            start, peak = clocks(), 0
            run = psutil.Popen([self.path, "-c", GROWING, str(rows)], cwd=empty, env=self.env)
            while run.poll() is None:
                with suppress(psutil.Error):
                    members = [run, *run.children(recursive=True)]
                    peak = max(peak, sum(member.memory_full_info().pss for member in members))
                sleep(0.2)
        if run.returncode:
            sys.exit(f"The comparison of {rows:,} rows failed.")
        return Time(*clocks() - start), peak / 1e9


NOW = Python(sys.executable, dict(os.environ))


def clocks():
    times = os.times()
    return np.array([perf_counter(), times.children_user + times.children_system])


def comparing(data, methods, *flags):
    methods = [f"-m{method}" for method in methods]
    return ["-m", "imbbench", "compare", *data, *methods, *flags, f"--jobs={JOBS}"]


def unpack_release(folder):
    """Take the release from this clone's history, to run with the libraries that are here."""
    archive = folder.with_suffix(".zip")
    subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=HERE.parent, check=True)
    shutil.unpack_archive(archive, folder)
    # The one library that it needs and today's imbbench does not.
    NOW.output("-m", "pip", "install", "--no-deps", "--target", folder, "pebble")
    compileall.compile_dir(folder, quiet=2)
    roots = [folder, *(folder / name for name in ("plugins", "datasets", "reports"))]
    return NOW.but(PYTHONPATH=os.pathsep.join(map(str, roots)))


def mixed_table(rows):
    """Return ten numbers, some with gaps, six categories, and a label that is rare."""
    X, y = make_classification(
        rows, 16, n_informative=10, weights=[0.93], flip_y=0.04, random_state=0
    )
    table = pd.DataFrame(X).add_prefix("x")
    for name, levels in zip(table.columns[10:], (2, 3, 4, 6, 9, 12), strict=True):
        table[name] = pd.qcut(table[name], levels, labels=list("abcdefghijkl")[:levels])
    table.loc[::17, "x0"] = table.loc[::41, "x1"] = np.nan
    return table.assign(label=y)


def show(case, rival, theirs, ours, aim=None):
    wall, cpu = theirs.wall / ours.wall, theirs.cpu / ours.cpu
    verdict = "" if aim is None else f"{aim:g}x {'met' if wall >= aim else 'MISSED'}"
    seconds = f"{theirs.wall:.3g} s", f"{ours.wall:.3g} s"
    line(case, rival, *seconds, f"{wall:.2f}x", f"{cpu:.2f}x", verdict)


def line(*cells):
    print("{:<34}{:<18}{:>11}{:>11}{:>9}{:>9}  {}".format(*cells).rstrip(), flush=True)


class Bench:
    """Each method that ``PARTS`` names prints its lines of the table."""

    PARTS = ("haberman", "table", "job", "job_cnn", "field", "auto")
    PARTS += ("forest", "mcqp", "cnn", "growth", "row", "defaults")

    def __init__(self, scratch, rounds):
        self.scratch, self.rounds = scratch, rounds

    @cached_property
    def release(self):
        return unpack_release(self.scratch / "release")

    def race(self, case, measure, aim=1, rounds=None):
        """Show the release's median and today's, and return the latter. They take turns."""
        pythons = self.release, NOW
        taken = [list(map(measure, pythons)) for _ in range(rounds or self.rounds)]
        before, now = (Time(*one) for one in np.median(taken, axis=0))
        show(case, RELEASE, before, now, aim)
        return now

    def haberman(self):
        methods = ["logistic", "smote+tree"]
        self.race("Two methods on haberman", lambda one: one.compare(["haberman"], methods), None)

    def table(self):
        mixed_table(20_000).to_csv(file := self.scratch / "mixed.csv", index=False)
        self.race("Default methods on 20,000 x 16", lambda one: one.compare([file], []), 3, 1)

    def job(self, *cnn):
        case = f"Six datasets, {'with' if cnn else 'without'} CNN"
        samplers = [*SAMPLERS, *(f"{name}+" for name in cnn)]
        methods = [sampler + name for sampler in samplers for name in CLASSIFIERS]
        flags = [f"--metric={metric}" for metric in METRICS]
        ours = self.race(case, lambda python: python.compare(DATASETS, methods, *flags))
        command = comparing(DATASETS, methods, *flags)
        share = np.median([NOW.share_after_store(*command) for _ in range(self.rounds)])
        verdict = f"20% {'met' if share <= 0.2 else 'MISSED'}"
        line("", "tests and report", "", f"{share:.0%}", "", "", verdict)
        script = HERE / "rival_scripts.py"
        with TemporaryDirectory() as folder:
            for data in map(imbbench.load_dataset, DATASETS):
                np.savez(Path(folder, data.name), X=data.X.to_numpy(), y=data.y)
            plain = NOW.process(script, "plain", folder, *cnn)
            show("", "plain script", plain, ours)
            one_thread = NOW.but(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
            show("", "best script", one_thread.process(script, "best", folder, *cnn), ours)

    def job_cnn(self):
        self.job("cnn")

    def field(self):
        """Set a plugin against the field's stored CPU times, corrected to this machine's pace."""
        core, parts = Registry().get("core", "dataset").thing, parts_in(field_folder())
        stored = {
            (name, method): sum(fold.seconds for fold in folds)
            for name in core
            for method, folds in read_part(parts[name]).trials[0].folds.items()
        }
        (plugin := self.scratch / "mine.py").write_text(PLUGIN)
        taken, paces = [], []
        for _ in range(self.rounds):
            taken.append(NOW.compare(["core"], [f"{plugin}:Mine"], "--against", "field"))
            again = imbbench.compare(*FIELD_SAMPLE, jobs=JOBS).timings()
            then = sum(stored[row.dataset, row.method] for row in again.itertuples())
            paces.append(again["seconds"].sum() / then)
        print("A sample of the field takes", np.round(paces, 2), "times its stored seconds.")
        ours, seconds = Time(*np.median(taken, axis=0)), np.median(paces) * sum(stored.values())
        computing = Time(seconds / JOBS, seconds)
        show("A plugin on core, --against field", "computing it", computing, ours, 300)
        show("", "half a minute", Time(30, 30 * JOBS), ours, 1)

    def call(self, case, name, aim=1):
        return self.race(case, lambda python: python.call(name, 5), aim)

    def auto(self):
        for name in ("yeast4", "hmeq"):
            self.race(f"Fitting auto on {name}", lambda one, n=name: one.call(f"auto-{n}", 1), 1.5)

    def forest(self):
        ours = self.call("balanced-forest on yeast4", "forest")
        show("", "imbalanced-learn", NOW.call("imblearn-forest", 5), ours, 4)

    def mcqp(self):
        ours = self.call("Tuning cs-mcqp on yeast4", "mcqp-tuning")
        show("", "GridSearchCV", NOW.call("grid-search", 1), ours, 50)
        ours = self.call("cs-mcqp on 1,000,000 x 50", "mcqp-large")
        show("", "RidgeClassifier", NOW.call("ridge", 3), ours, 1)

    def cnn(self):
        theirs, ours = NOW.call("imblearn-cnn", 1), NOW.call("cnn", 5)
        show("cnn on page-blocks0", "imbalanced-learn", theirs, ours, 50)

    def growth(self):
        found = []
        for rows in (100_000, 1_000_000):
            (before, their_peak), (now, peak) = self.release.growing(rows), NOW.growing(rows)
            show(f"Two methods on {rows:,} x 50", RELEASE, before, now, 1)
            line("", "its peak memory", f"{their_peak:.2f} GB", f"{peak:.2f} GB", "", "", "")
            found.append((now.wall, peak))
        longer, memory = np.divide(found[1], found[0])
        print(f"Ten times the rows take {longer:.1f}x the time and {memory:.1f}x the memory.")

    def defaults(self):
        X, y = make_classification(200_000, 30, n_informative=12, weights=[0.95], random_state=0)
        np.savez(table := self.scratch / "table.npz", X=X, y=y)
        ours = NOW.compare([table], [])
        show("Default methods on 200,000 x 30", "20 minutes", Time(1200, 1200 * JOBS), ours, 1)

    def row(self):
        print("A loaded model against a scikit-learn pipeline, in CPU time:")
        print(NOW.output(HERE / "deployment.py", "row"), end="")


def main():
    names = [part.replace("_", "-") for part in Bench.PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(names)}; by default all")
    parser.add_argument("--rounds", type=int, default=3, help="of each race; by default 3")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(names):
        parser.error(f"there is no part '{min(unknown)}'; choose from {', '.join(names)}")
    if given.rounds < 1:
        parser.error("--rounds must be at least 1")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    line("", "Against", "Its time", "imbbench", "Faster", "In CPU", "Aim")
    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), given.rounds)
        for name in given.parts or names:
            getattr(bench, name.replace("-", "_"))()


if __name__ == "__main__":
    main()
