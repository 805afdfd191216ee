"""Write the standings of the stored field. Usage: leaderboard.py docs/leaderboard.md."""

import sys
import textwrap
from pathlib import Path

import pandas as pd
from scipy.stats import spearmanr

import imbbench
from imbbench.text import listed

METRICS = ["gmean", "average-precision"]
# A resampled method, and the same without the resampler.
UNTUNED = [("smote+logistic", "logistic"), ("smote+lightgbm", "lightgbm")]
UNTUNED += [("rus+lightgbm", "lightgbm")]
TUNED = [(pair[0].replace("+", "+threshold+"), f"threshold+{pair[1]}") for pair in UNTUNED]
ALPHA = 0.05


def names(suite):
    return sorted(dataset.name for dataset in imbbench.load_datasets(suite))


def paragraph(text):
    return textwrap.fill(text, 105, break_on_hyphens=False, break_long_words=False)


def table(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def coded(labels):
    return ", ".join(f"`{label}`" for label in labels) or "none"


def places(result, datasets):
    """Return each method's place by mean rank on some datasets, the best first."""
    means = result.ranks().loc[list(datasets)].mean()
    return means.rank(method="min").astype(int).sort_values(kind="stable")


def figure(value, form=".3f"):
    return "" if pd.isna(value) else format(value, form)


def standings(core, columns):
    rows = [
        {
            "Method": f"`{row['method']}`" + " ★" * bool(row["contender"]),
            "Mean rank": figure(row["mean_rank"], ".1f"),
            "G-mean": figure(row["gmean"]) or f"failed on {row['failed']}",
            "AP": figure(row["average-precision"]),
            "CPU s": figure(row["seconds"], ",.0f"),
            **{title: place[row["method"]] for title, place in columns.items()},
        }
        for row in core.leaderboard().to_dict("records")
    ]
    kept = core.contenders().query("contender")["method"]
    yield "## Standings"
    yield paragraph(
        f"On the {len(core.ranks())} independent sets of `core`, these cannot be ruled out as the "
        f"best by G-mean (★): {coded(kept)}. AP is average precision. The last four columns are "
        "places by mean rank on other selections of datasets. The sets of `keel` and `chao-peng` "
        "come in families, so a few tables weigh heavily there. A failure ranks last."
    )
    yield table(rows)


def duel(result, first, second):
    """Return the row of the Wilcoxon test of one method against another."""
    view = result.view(methods=[first, second], control=first, test="wilcoxon")
    return view.pairwise().iloc[0]


def resampling(core):
    pairs = [*UNTUNED, *TUNED]
    tests = {pair: duel(core, *pair) for pair in pairs}
    by_precision = core.view("average-precision")
    rows = [
        {
            "With": f"`{first}`",
            "Without": f"`{second}`",
            "G-mean gained": f"{test['difference']:+.3f}",
            "Won, tied, lost": f"{test['wins']:.0f}, {test['ties']:.0f}, {test['losses']:.0f}",
            "p": f"{min(1, test['p'] * len(pairs)):.2g}",
            "AP gained": f"{duel(by_precision, first, second)['difference']:+.3f}",
        }
        for (first, second), test in tests.items()
    ]

    def summary(group):
        gains = [tests[pair]["difference"] for pair in group]
        shown = [
            pair[0]
            for pair in group
            if tests[pair]["p"] * len(pairs) < ALPHA
            and tests[pair]["r_plus"] > tests[pair]["r_minus"]
        ]
        span = f"{min(gains):+.3f} to {max(gains):+.3f}"
        return f"{span}, and the gain is significant for {coded(shown)}"

    yield "## Does resampling help once the threshold is tuned?"
    yield paragraph(
        f"At the default threshold it changes the mean G-mean on `core` by {summary(UNTUNED)}. "
        f"With the threshold tuned on both sides, it changes it by {summary(TUNED)}. Each p is "
        "Wilcoxon's, with Bonferroni's correction for the six tests. Undersampling leaves the "
        "smallest sets under the 40 rows that LightGBM needs for a split, which drags `rus` down."
    )
    yield table(rows)


def transfer(core, applied):
    keel = [name for name in core.ranks().index if name not in applied]
    on_keel, on_applied = places(core, keel), places(core, applied)
    leaders = dict.fromkeys([*on_keel.index[:5], *on_applied.index[:5]])
    shared = [name for name in on_keel.index[:5] if name in on_applied.index[:5]]
    agreement = spearmanr(on_keel, on_applied[on_keel.index]).statistic
    yield "## Do KEEL's winners win on applied tables?"
    yield paragraph(
        f"Of the first five on the {len(keel)} KEEL sets of `core`, {len(shared)} are also among "
        f"the first five on its {len(applied)} applied tables: {coded(shared)}. Over all "
        f"{len(on_keel)} methods, the two orders have a Spearman correlation of {agreement:.2f}."
    )
    yield table(
        [
            {"Method": f"`{name}`", "On KEEL": on_keel[name], "On applied": on_applied[name]}
            for name in leaders
        ]
    )


def papers(core):
    order, rows = places(core, core.ranks().index), []
    for name in ("cs-mcqp", "cs-elm", "f3+cs-elm"):
        verdicts = core.view(control=name).pairwise().set_index("b")["verdict"]
        better = [rival for rival in order.index if verdicts.get(rival) == "-"]
        rows.append(
            {
                "Method": f"`{name}`",
                "Place": order[name],
                "Beats": sum(verdicts == "+"),
                "No evidence": sum(verdicts == "="),
                "Loses to": listed([f"`{rival}`" for rival in better], 3) or "none",
            }
        )
    yield "## Where do CS-MCQP and CS-ELM stand?"
    yield paragraph(
        f"Each is tested against the {len(order) - 1} others on `core`, by Wilcoxon's test with "
        "Holm's correction. No evidence does not mean equally good."
    )
    yield table(rows)


def design(designed_on, unseen):
    yield "## The sets on which `auto` was designed"
    yield paragraph(
        "[`auto`](auto.md) and `balanced-gb` were settled on these sets, which favours them: "
        f"{', '.join(designed_on)}."
    )
    yield paragraph(
        f"The column 'Unseen' has the {len(unseen)} sets of `core` that share no family with "
        "those. It is not a blind test, since an earlier form of the recipe was tried on whole "
        "suites of KEEL and applied tables."
    )


def page():
    suites = {f"`{suite}`": names(suite) for suite in ("applied", "keel", "chao-peng")}
    applied, in_core = suites["`applied`"], names("core")
    everything = sorted({name for suite in suites.values() for name in suite})
    field = imbbench.compare(everything, metrics=METRICS, against="field")
    core = field.view(datasets=in_core)
    designed_on = [*names("applied")[::2], *names("chao-peng")[::2]]
    families = {one.name: one.family or one.name for one in imbbench.load_datasets(in_core)}
    seen = {one.family or one.name for one in imbbench.load_datasets(designed_on)}
    unseen = [name for name in in_core if families[name] not in seen]
    columns = {
        f"{title} ({len(suite)})": places(field, suite)
        for title, suite in {**suites, "Unseen": unseen}.items()
    }
    yield "# The standings of the field"
    yield paragraph(
        f"`benchmarks/leaderboard.py` generates this page from the [stored results](field.md) of "
        f"{len(field.methods)} methods: one run of ten folds, with default settings, tuned for "
        "G-mean. Another metric or a cost may order them differently."
    )
    yield from standings(core, columns)
    yield from resampling(core)
    yield from transfer(core, applied)
    yield from papers(core)
    yield from design(designed_on, unseen)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_text("\n\n".join(page()) + "\n", "utf-8")
