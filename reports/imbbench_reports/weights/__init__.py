"""``imbbench weights``: Lu et al.'s grid search for the cost ratio, and functions fitted to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import imbbench
from imbbench import Dataset, Result
from imbbench_reports.text import count
from imbbench_reports.weights import grid, words
from imbbench_reports.weights.assessment import assess
from imbbench_reports.weights.output import write_report, write_weights
from imbbench_reports.weights.search import search


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the command prints. ``weights`` is None if every fit was refused."""

    summary: pd.DataFrame
    verdict: Sequence[str]
    notices: Sequence[str]
    page: Path
    weights: Path | None
    failed: bool


def study_weights(
    datasets: Sequence[Dataset],
    method: str,
    out: Path,
    *,
    w: Sequence[float] | None = None,
    p: Sequence[float] | None = None,
    steps: int = 41,
    via: str | None = None,
    seed: int = 0,
    compare: Callable[..., Result] = imbbench.compare,
    **options: Any,
) -> Outcome:
    """Search, fit and write everything into ``out``. ``options`` are those of ``compare``."""
    grid.check_binary(datasets)
    ws, ps = grid.w_values(w), grid.p_values(p, datasets)
    searched = grid.cost_ratios(ws, ps, steps)
    samples, notices = grid.take_samples(datasets, ps, seed)
    grid.check_reached(samples, notices, "Give other values with --p, or more data.")
    route = f":via={via}" if via else ""

    def at_ratios(data: Sequence[Dataset], ratios: Sequence[float]) -> Result:
        methods = {f"ratio {r:.6g}": f"cost:fn={r!r}{route}+{method}" for r in ratios}
        metrics = ["balanced-accuracy", "tpr", "tnr"]
        # With a control, the comparison's own report tests few pairs and is quickly written.
        extra = {"out": out / "search", "seed": seed, "control": next(iter(methods))}
        return compare(data, methods, metrics, **extra, **options)

    found = search(samples, searched, at_ratios)
    notices += found.notices
    samples = list(found.rates)
    grid.check_reached(samples, notices, "Put the cause right, or choose another method.")
    assessed = assess(found.rates, searched, ws)
    notices += words.cautions(assessed, searched)
    names = list(dict.fromkeys(sample.source for sample in samples))
    origin = {"method": method, "via": via, "datasets": names, **found.settings}
    write_weights(assessed, origin, out / "weights.json")
    verdict = words.verdict(assessed)
    page = write_report(
        assessed,
        samples,
        out,
        facts=f"{method} \N{MIDDLE DOT} {count(len(names), 'dataset')}",
        verdict=verdict,
        notices=notices,
        search=words.search_sentence(searched, found.settings, one_fit=found.one_fit),
    )
    weights = out / "weights.json" if assessed.best else None
    return Outcome(assessed.summary(), verdict, notices, page, weights, found.failed)
