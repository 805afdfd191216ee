"""The scripts that imbbench is timed against. Usage: rival_scripts.py plain|best FOLDER [cnn]."""

import sys
from pathlib import Path

import numpy as np
from imblearn.combine import SMOTEENN, SMOTETomek
from imblearn.metrics import geometric_mean_score
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import CondensedNearestNeighbour, OneSidedSelection
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
CLASSIFIERS = [
    DecisionTreeClassifier(random_state=0),
    GaussianNB(),
    LogisticRegression(max_iter=1000),
    KNeighborsClassifier(),
]
COUNT_METRICS = [
    geometric_mean_score,
    metrics.balanced_accuracy_score,
    metrics.f1_score,
    metrics.matthews_corrcoef,
]


def plain(datasets, samplers):
    """Call cross_validate on each pipeline, as most users would."""
    scoring = {metric.__name__: metrics.make_scorer(metric) for metric in COUNT_METRICS}
    scoring |= {name: name for name in ("roc_auc", "average_precision")}
    for X, y in datasets:
        for sampler in samplers:
            for classifier in CLASSIFIERS:
                pipeline = make_pipeline(StandardScaler(), sampler, classifier)
                scores = cross_validate(pipeline, X, y, cv=FOLDS, scoring=scoring, n_jobs=2)
                print([scores[f"test_{name}"].mean() for name in scoring])


def one_fold(X, y, train, test, samplers):
    scaler = StandardScaler().fit(X[train])
    rows, new = scaler.transform(X[train]), scaler.transform(X[test])
    found = []
    for sampler in samplers:
        resampled = clone(sampler).fit_resample(rows, y[train]) if sampler else (rows, y[train])
        found += [clone(c).fit(*resampled).predict_proba(new)[:, 1] for c in CLASSIFIERS]
    return y[test], found


def score(folds):
    truths, by_fold = zip(*folds, strict=True)
    lines = []
    for scores in zip(*by_fold, strict=True):
        pooled = np.concatenate(truths), np.concatenate(scores) > 0.5
        areas = (metrics.roc_auc_score, metrics.average_precision_score)
        ranked = [np.mean(list(map(area, truths, scores))) for area in areas]
        lines.append([metric(*pooled) for metric in COUNT_METRICS] + ranked)
    return lines


def best(datasets, samplers):
    """Use one flat, forked pool; scale and resample once a fold; predict once; pool the counts."""
    with Parallel(2, backend="multiprocessing", batch_size=1) as pool:
        folds = pool(
            delayed(one_fold)(X, y, *split, samplers)
            for X, y in datasets
            for split in FOLDS.split(X, y)
        )
        print(pool(delayed(score)(folds[n : n + 10]) for n in range(0, len(folds), 10)))


if __name__ == "__main__":
    style, folder, *with_cnn = sys.argv[1:]
    kinds = [SMOTE, OneSidedSelection, SMOTEENN, SMOTETomek]
    kinds += [CondensedNearestNeighbour] * len(with_cnn)
    loaded = [(file["X"], file["y"]) for file in map(np.load, sorted(Path(folder).glob("*.npz")))]
    loaded.sort(key=lambda pair: -pair[0].size)
    {"plain": plain, "best": best}[style](loaded, [None, *(kind(random_state=0) for kind in kinds)])
