"""The claims of sections 5 and 6, each with the rule that decides it."""

from collections.abc import Mapping

import pandas as pd
from chao_peng_field import (
    ALPHA,
    BASES,
    CONTROL,
    ENSEMBLE,
    HYBRID,
    NAMED,
    SINGLE,
    Field,
    over,
    place,
    sign,
)
from scipy.stats import spearmanr
from summaries import Claim, listing

from imbbench_reports.text import p_value

# Our reading of "dramatically" and "sharply".
LARGE = 0.05

Fields = Mapping[str, Field]
Finding = tuple[bool | None, str]


def _each(findings: Mapping[str, Finding]) -> Finding:
    """Join findings that must all hold."""
    marks = [held for held, _ in findings.values()]
    figure = " ".join(f"{name}: {text}." for name, (_, text) in findings.items())
    return None if None in marks else all(marks), figure


def _first(means: pd.Series, method: str) -> Finding:
    rival = means.drop(method).idxmax()
    found = place(means, method)
    return found == 1, (
        f"{method} {means[method]:.3f}, place {found} of {len(means)}; the best other is {rival} "
        f"{means[rival]:.3f}"
    )


def _best(field: Field) -> Finding:
    return _first(field.means, CONTROL)


def _lowest(field: Field) -> Finding:
    means = field.means
    places = {method: place(means, method) for method in ("mcqp", "svm")}
    figure = ", ".join(f"{m} {means[m]:.3f} (place {found})" for m, found in places.items())
    return means[["mcqp", "svm"]].max() <= means.drop(["mcqp", "svm"]).min(), figure


def _cost_helps(field: Field, plain: str) -> Finding:
    test = field.tests("wilcoxon", f"cs-{plain}").loc[plain]
    held = test["difference"] >= LARGE and sign(test) == "+"
    return held, f"{test['difference']:+.3f}, p {p_value(test['p'])}"


def _gains(field: Field, wrappers: tuple[str, ...], base: str) -> pd.Series:
    return field.means[over(wrappers, base)] - field.means[base]


def _preprocessing(field: Field) -> Finding:
    best = pd.concat([_gains(field, SINGLE, base).nlargest(1) for base in BASES])
    return (best > 0).all(), listing(best, "+.3f")


def _oversampling(field: Field) -> Finding:
    gains = {base: _gains(field, SINGLE, base) for base in BASES}
    leads = pd.Series({base: gain.iloc[0] - gain.iloc[1:].max() for base, gain in gains.items()})
    return (leads > 0).all(), f"SMOTE's lead with {listing(leads, '+.3f')}"


def _hybrids(field: Field) -> Finding:
    leads = pd.concat([_gains(field, HYBRID, b) - _gains(field, SINGLE, b).max() for b in BASES])
    return (leads > 0).all(), listing(leads, "+.3f")


def _ensembles(field: Field) -> Finding:
    leads = {b: _gains(field, ENSEMBLE, b).max() - _gains(field, SINGLE, b).max() for b in BASES}
    leads["cs-svm"] = field.means[over(ENSEMBLE, "svm")].max() - field.means["cs-svm"]
    figure = "{c45:+.3f} with c45, {svm:+.3f} with svm, {cs-svm:+.3f} against cs-svm"
    return max(leads.values()) < 0, figure.format_map(leads)


def _significant(field: Field, test: str) -> Finding:
    tests = field.tests(test).loc[field.representatives]
    signs = {name: sign(row) for name, row in tests.iterrows()}
    figure = ", ".join(f"{name} {signs[name]} ({p_value(p)})" for name, p in tests["p"].items())
    return set(signs.values()) == {"+"}, figure


def _degrades(field: Field) -> Finding:
    ratios = field.result.datasets().set_index("dataset")["imbalance_ratio"]
    scores = field.scores["mcqp"]
    # With fewer than six, the approximate p of rho means nothing.
    if min(scores.nunique(), ratios.nunique()) < 6:
        return None, "too few different scores"
    rho, p = spearmanr(ratios[scores.index], scores)
    return rho < 0 and p < ALPHA, f"rho {rho:+.2f}, p {p_value(p)}"


def _lacking(field: Field, *kinds: str) -> Finding | None:
    absent = [kind for kind in kinds if not field.named(kind)]
    return (None, f"no {absent[0]} set in this run") if absent else None


def _drop(field: Field) -> Finding:
    small = field.named("small disjuncts")
    if not 0 < len(small) < len(field.scores):
        return None, "this run lacks one of the two kinds"
    drops = field.scores.drop(small).mean() - field.scores.loc[small].mean()
    count = (drops >= LARGE).sum()
    return count == len(drops), f"{count} of {len(drops)} methods, mean drop {drops.mean():.3f}"


def _best_on(field: Field, kind: str, method: str) -> Finding:
    return _lacking(field, kind) or _first(field.scores.loc[field.named(kind)].mean(), method)


def _robust(field: Field) -> Finding:
    means = field.scores.loc[field.named("overlapping")].mean()
    places = pd.Series({method: place(means, method) for method in (CONTROL, "cs-svm")})
    found = places.max() <= len(means) / 4, f"places {listing(places, 'd')}"
    return _lacking(field, "overlapping") or found


def _suited(field: Field) -> Finding:
    ranks = field.result.ranks()[CONTROL]
    means = pd.Series({kind: ranks[field.named(kind)].mean() for kind in NAMED})
    found = means["overlapping"] < means.drop("overlapping").min(), listing(means, ".1f")
    return _lacking(field, *NAMED) or found


def claims(fields: Fields) -> list[Claim]:
    """Return every claim. One that names no metric has to hold under both."""

    def both(rule, *arguments) -> Finding:
        return _each({name: rule(field, *arguments) for name, field in fields.items()})

    large = f"A mean gain of {LARGE} or more, with Wilcoxon p < {ALPHA}."
    five = f"p < {ALPHA} in its favour against the best of each of five categories, uncorrected."
    return [
        Claim("CS-MCQP has the best average of the 24.", "The highest mean.", *both(_best)),
        Claim(
            "MCQP and SVM have the lowest average AUC.",
            "They take the last two places.",
            *_each({"AUC": _lowest(fields["AUC"])}),
        ),
        Claim("Costs improve MCQP dramatically.", large, *both(_cost_helps, "mcqp")),
        Claim("Costs improve SVM dramatically.", large, *both(_cost_helps, "svm")),
        Claim(
            "Preprocessing can improve the average.",
            "For each base, the best of SMOTE, OSS and CNN raises the mean.",
            *both(_preprocessing),
        ),
        Claim(
            "SMOTE always does better than OSS and CNN.",
            "For each base, its mean is above both.",
            *both(_oversampling),
        ),
        Claim(
            "Hybrids do better than a single preprocessing step.",
            "Each hybrid's mean is above the best of SMOTE, OSS and CNN on its base.",
            *both(_hybrids),
        ),
        Claim(
            "Ensembles help less than preprocessing and costs do.",
            "For each base, the better ensemble's mean is below the best single resampler's, and "
            "for SVM below CS-SVM's.",
            *both(_ensembles),
        ),
        Claim("CS-MCQP is significantly better by the t-test.", five, *both(_significant, "t")),
        Claim(
            "CS-MCQP is significantly better by Wilcoxon's test.",
            five,
            *both(_significant, "wilcoxon"),
        ),
        Claim(
            "MCQP degrades as the imbalance grows.",
            f"Spearman's rho of score and imbalance ratio is negative, with p < {ALPHA}.",
            *both(_degrades),
        ),
        Claim(
            "Every classifier drops sharply on small disjuncts.",
            f"Each mean on the paper's named sets is {LARGE} or more below that on the rest.",
            *both(_drop),
        ),
        Claim(
            "Naive Bayes is the best on small disjuncts.",
            "The highest mean on the named sets.",
            *both(_best_on, "small disjuncts", "naive-bayes"),
        ),
        Claim(
            "CS-MCQP is the best on overlapping data.",
            "The highest mean on the named sets.",
            *both(_best_on, "overlapping", CONTROL),
        ),
        Claim(
            "CS-MCQP and CS-SVM are robust on overlapping data.",
            "Both means on the named sets are in the top quarter.",
            *both(_robust),
        ),
        Claim(
            "CS-MCQP does better on overlap than on noise or small disjuncts.",
            "Its mean rank is best on the named overlapping sets.",
            *both(_suited),
        ),
        Claim(
            "Against SMOTE-ENN the t-test gives p = 0.048.",
            "It needs the paper's own 26 sets and splits.",
            None,
            "Tables 6 and 7 give ours.",
        ),
    ]
