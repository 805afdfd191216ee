"""Write the standings of the stored field. Usage: leaderboard.py docs/leaderboard.md."""

import sys
import textwrap
from pathlib import Path

import imbbench
from imbbench.text import listed
from imbbench_datasets.hooks import suites

METRICS = {"gmean": "G-mean", "mcc": "MCC", "average-precision": "AP", "brier": "Brier"}
PAPERS = ("cs-mcqp", "cs-elm", "f3+cs-elm")
ALPHA = 0.05


def paragraph(text):
    return textwrap.fill(text, 105, break_on_hyphens=False, break_long_words=False)


def table(rows):
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (rows[0], *map(dict.values, rows))]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def coded(labels, most=3):
    return listed([f"`{label}`" for label in labels], most) or "none"


def places(result):
    """Return each method's place by mean rank, the best first."""
    return result.ranks().mean().rank(method="min").astype(int).sort_values(kind="stable")


def standings(runs):
    columns = {}
    for metric, run in runs.items():
        kept = set(run.contenders().query("contender")["method"])
        columns[METRICS[metric]] = {
            method: f"**{place}**" if method in kept else place
            for method, place in places(run).items()
        }
    board = runs["gmean"].leaderboard().set_index("method")
    failed = board.index[board["failed"] > 0]
    yield "## Standings"
    yield paragraph(
        "Each method's place by mean rank. A place in bold cannot be ruled out as the best. AP is "
        "average precision. A blank means that the method gives no probabilities, or that its "
        "stored results do not show how it would do if tuned for that metric."
        + (f" Failures rank last: {coded(failed)}." if len(failed) else "")
    )
    yield table(
        [
            {
                "Method": f"`{method}`",
                **{title: column.get(method, "") for title, column in columns.items()},
                "CPU s": f"{seconds:,.0f}",
            }
            for method, seconds in board["seconds"].items()
        ]
    )
    zeros = runs["gmean"].scores().query("gmean == 0")["method"].value_counts()
    counted = [f"`{method}` {n}" for method, n in zeros.items() if n]
    yield paragraph(
        "G-mean is 0 where a method finds no row of one class. That happens mostly to methods that "
        f"ignore the imbalance, and on this many sets: {listed(counted, None)}."
    )


def duel(result, first, second):
    """Return the row of the Wilcoxon test of one method against another."""
    view = result.view(methods=[first, second], control=first, test="wilcoxon")
    return view.pairwise().iloc[0]


def resampling(runs):
    run = runs["gmean"]
    steps = run.method_details().set_index("method")["steps"]
    resampled = [method for method in run.methods if "(resampler)" in steps[method]]
    pairs = [(method, method.partition("+")[2]) for method in resampled]
    tests = {pair: duel(run, *pair) for pair in pairs if pair[1] in run.methods}
    tuned = [pair for pair in tests if pair[1].startswith(("threshold+", "tuned-"))]

    def summary(group):
        if not group:
            return "no pair is stored"
        gains = [tests[pair]["difference"] for pair in group]
        outcomes = [
            tests[pair]["r_plus"] > tests[pair]["r_minus"]
            for pair in group
            if tests[pair]["p"] * len(tests) < ALPHA
        ]
        return (
            f"it changes the mean G-mean by {min(gains):+.3f} to {max(gains):+.3f}: of "
            f"{len(group)} pairs, it significantly helps in {sum(outcomes)} and harms in "
            f"{len(outcomes) - sum(outcomes)}"
        )

    def gain(metric, pair):
        has_both = set(pair) <= set(runs[metric].methods)
        return f"{duel(runs[metric], *pair)['difference']:+.3f}" if has_both else ""

    yield "## Does resampling help a tuned learner?"
    yield paragraph(
        f"At the default threshold, {summary([pair for pair in tests if pair not in tuned])}. "
        f"With the threshold tuned on both sides, {summary(tuned)}. The tests are Wilcoxon's, with "
        f"Bonferroni's correction for {len(tests)}. The table has each mean, less that of the same "
        "learner with no resampler. For Brier, lower is better."
    )
    if tuned:
        yield table(
            [
                {"Method": f"`{pair[0]}`", **{METRICS[m]: gain(m, pair) for m in runs}}
                for pair in tuned
            ]
        )


def papers(run):
    order, rows = places(run), []
    for name in (name for name in PAPERS if name in order):
        verdicts = run.view(control=name).pairwise().set_index("b")["verdict"]
        counts = {"Beats": "+", "Neither": "=", "Loses to": "-"}
        counts = {title: sum(verdicts == mark) for title, mark in counts.items()}
        rows.append({"Method": f"`{name}`", "Place": order[name], **counts})
    yield "## Where do CS-MCQP and CS-ELM stand?"
    yield paragraph(
        f"Each is tested by G-mean against the {len(order) - 1} others, by Wilcoxon's test with "
        "Holm's correction. Neither does not mean equally good."
    )
    if rows:
        yield table(rows)


def other_suite(title, names):
    """Say who leads on some datasets by their default metric, and place the papers' methods."""
    if len(names) > 1:
        run = imbbench.compare(names, against="field")
        order = places(run)
        own = [m for m in order.index if m.rpartition("base=")[2] in PAPERS]
        yield paragraph(
            f"On {len(names)} sets of {title}, by `{run.metric}`, the first of {len(order)} are "
            f"{coded(order.index[:3])}. "
            f"Places: {listed([f'`{method}` {order[method]}' for method in own])}."
        )


def page():
    names = suites()["core"][0]
    runs = {metric: imbbench.compare(names, metrics=metric, against="field") for metric in METRICS}
    yield "# The standings of the field"
    yield paragraph(
        "`benchmarks/leaderboard.py` generates this page from the stored "
        f"[results](ranking.md#against-the-stored-field) of {len(runs['gmean'].methods)} methods "
        f"on {len(names)} independent sets of `core`: one run of ten folds, with each method tuned "
        "for the metric that ranks it. [`auto`](equations.md#auto) and `balanced-gb` were designed "
        "on some of these sets, which favours them."
    )
    yield from standings(runs)
    yield from resampling(runs)
    yield from papers(runs["gmean"])
    yield from other_suite("`multiclass`", suites()["multiclass"][0])
    genes = [name for name in suites()["genes"][0] if name != "srbct"]
    yield from other_suite("`genes` with two classes", genes)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_text("\n\n".join(page()) + "\n", "utf-8")
