"""The study's design, and each approach's WCA, ratio and time on each dataset at each w."""

import numpy as np
import pandas as pd
from summaries import require

from imbbench import InputError, Result
from imbbench_reports.weights.optima import best_place, rates_by_threshold, wca

RATIOS = (("ovarian", 1.68), ("prostate", 2.5), ("lung", 5), ("lung", 8))
WS = [tenths / 10 for tenths in range(1, 10)]
FUNCTIONS = ["f1", "f2", "f3"]
RIVALS = ["grid", *FUNCTIONS, "bayes", "ecs-elm"]
NO_COST = "select:k=50+cs-elm:cost_ratio=1"
_SEARCHED = np.geomspace(0.01, 1000, 201)


def method(name: str, w: float) -> str:
    return f"select:k=50+{name}:w={w}" + ("" if name == "ecs-elm" else "+cs-elm")


def cells(result: Result) -> pd.DataFrame:
    """Return rows of ``dataset`` and ``w``, by rising p, and columns of measure and approach.

    The approach "optimum" is the one ratio that would have scored best on the test rows. CS-ELM's
    probabilities do not depend on the cost, so it is read off those of the method with no cost.
    """
    ws = [w for w in WS if method("grid", w) in result.methods] or WS
    require(result, [NO_COST, *(method(name, w) for w in ws for name in RIVALS)])
    if len(failures := result.failures()):
        first = failures.iloc[0]
        raise InputError(f"There is no summary, as {first['method']} failed: {first['cause']}")
    key = ["dataset", "method"]
    scores = result.view(metrics=[f"wca:w={w}" for w in ws]).scores().set_index(key)
    seconds = result.timings().set_index(key)["seconds"]
    ratios = result.routes().set_index(key)["cost_ratio"]
    rows = {}
    for facts in result.datasets().sort_values("imbalance_ratio", kind="stable").itertuples():
        rates = rates_by_threshold(result.predictions(facts.dataset, NO_COST), _SEARCHED)
        for w in ws:
            best = best_place(wca(rates, w))
            row = {("wca", "optimum"): wca(rates, w)[best], ("ratio", "optimum"): _SEARCHED[best]}
            for name, text in ({n: method(n, w) for n in RIVALS} | {"no cost": NO_COST}).items():
                row["wca", name] = scores.loc[(facts.dataset, text), f"wca:w={w}"]
                row["ratio", name] = ratios.get((facts.dataset, text), np.nan)
                row["seconds", name] = seconds[facts.dataset, text] / facts.folds / facts.repeats
            rows[facts.dataset, w] = row
    index = pd.MultiIndex.from_tuples(rows, names=["dataset", "w"])
    return pd.DataFrame(map(pd.Series, rows.values()), index)


def by_dataset(values: pd.DataFrame) -> pd.DataFrame:
    return values.groupby("dataset", sort=False).mean()
