"""The verdict: what to use and how sure that is, or where a new method stands, and the evidence."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import copysign, isnan
from typing import Any

from imbbench.errors import InputError
from imbbench.results.experiments import Experiments
from imbbench.results.findings import cautions, evidence, practice
from imbbench.results.ranking import Ranking
from imbbench.results.recommendation import Recommendation, fit_command, recommend
from imbbench.wording import Finding

_MOST_DESCRIBED = 3
_DOUBTS = ("alarm", "warning")
WITHOUT_THRESHOLD = "average-precision"


@dataclass(frozen=True)
class Answer:
    """What a comparison found, in plain text for a reader who is no statistician.

    Attributes
    ----------
    headline : str
        What to use. Against stored methods, the place of each method that is not stored.
    details : tuple of str
        What to drop, how sure that is, and what would decide between the contenders.
    warnings : tuple of str
        What voids or qualifies it: a leak, failures, drift, datasets of one family.
    command : str
        The ``imbbench fit`` command for the method to use on one dataset, or nothing.
    method : str
        The method to use, or nothing if none is recommended.
    """

    headline: str
    details: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    command: str = ""
    method: str = ""


class Verdict:
    """The recommendation and its findings, each made on first use."""

    def __init__(self, experiments: Experiments) -> None:
        self._experiments, self._ranking = experiments, experiments.ranking

    @cached_property
    def recommendation(self) -> Recommendation:
        return recommend(self._ranking)

    @cached_property
    def answer(self) -> Answer:
        headline, *details = (one.text for one in self._answer if one.place != "command")
        warnings = tuple(one.text for one in self._doubts if one.place in _DOUBTS)
        command = self._answer[-1].fields.get("command", "")
        return Answer(headline, tuple(details), warnings, command, self.recommendation.method)

    @cached_property
    def findings(self) -> list[Finding]:
        """The answer, then the evidence, then the next step. What voids the answer comes first."""
        return [
            *(one for one in self._doubts if one.place != "warning"),
            *(one for one in self._answer if one.place != "command"),
            *(one for one in self._doubts if one.place == "warning"),
            *(() if self._ranking.scores.empty else self._evidence()),
            *(one for one in self._answer if one.place == "command"),
        ]

    @cached_property
    def _answer(self) -> list[Finding]:
        found = _answer(self._ranking, self.recommendation)
        if len(self._ranking.scores):
            found += evidence.questions(self._experiments)
        found += [one for one in self._checks if one.place not in _DOUBTS]
        return sorted(found, key=lambda one: one.place == "command")

    @cached_property
    def _checks(self) -> list[Finding]:
        return list(cautions.cautions(self._ranking))

    @cached_property
    def _doubts(self) -> list[Finding]:
        """The choices that were made from the data, and the alarms and warnings."""
        checks = (one for one in self._checks if one.place in _DOUBTS)
        return [*cautions.about_data(self._ranking.scope), *checks]

    def _evidence(self) -> Iterator[Finding]:
        ranking, chosen = self._ranking, self.recommendation
        if chosen.method and not ranking.scope.newcomers:
            yield from practice.errors(ranking, chosen.method)
        if chosen.decision and chosen.method:
            yield from practice.operating_point(ranking, chosen.decision)
        yield from practice.selection(ranking)
        yield from evidence.of_experiments(self._experiments)
        yield from evidence.of_pairs(ranking)
        yield from _advise_one_dataset(ranking)


def _answer(ranking: Ranking, chosen: Recommendation) -> list[Finding]:
    """Return the headline, its details, and the command if there is one.

    Against stored methods the question is where the new ones stand, so the recommendation becomes
    a detail. That is not so if a new method may have seen test rows: its place would be void.
    """
    scope, sanity = ranking.scope, ranking.sanity
    doubted = sanity.loc[sanity["flagged"] | sanity["ignores_labels"], "method"]
    placing = scope.newcomers and len(ranking.scores) and not doubted.isin(scope.newcomers).any()
    found = [_headline(ranking, chosen), *_details(ranking, chosen, of_all=not placing)]
    if placing:
        # The terminal's table shows the leader, so it is named only where a command trains it.
        named = ranking.single is not None or not chosen.method
        below = [
            one.moved("detail", terminal=named and one.place != "counts" and one.terminal)
            if one.place in ("headline", "lead", "counts")
            else one
            for one in found
        ]
        return [*_standing(ranking), *below]
    if scope.stored and not scope.newcomers:
        found.insert(1, Finding("all-stored", sources=practice.stored_sources(scope)))
    return found


def _headline(ranking: Ranking, chosen: Recommendation) -> Finding:
    if chosen.reason == "all-failed":
        return Finding("all-failed", metric=ranking.label)
    if chosen.reason == "limits-unmet":
        training = ranking.scope.record.training
        limits = list(training.require)
        return Finding("limits-unmet", limits=limits, confidence=training.confidence)
    if chosen.reason == "leak":
        return Finding("leader-leaks", methods=list(chosen.suspects))
    if chosen.reason == "ignores-labels":
        return Finding("leader-frozen", method=chosen.suspects[0])
    method, *rivals = ranking.with_status("contender")
    if chosen.reason == "no-skill":
        return Finding("no-skill", methods=len(ranking.order))
    if chosen.reason == "no-saving":
        rule = chosen.rule[0] if ranking.single else "a rule that needs no model"
        return Finding("use-no-model", rule=rule, metric="" if chosen.decision else ranking.label)
    if chosen.reason == "one-answer":
        return Finding("constant-winner", method=method)
    if chosen.reason == "holdout-broke":
        return Finding("holdout-refutes", method=method)
    task, ruled_out = practice.task(ranking), ranking.with_status("ruled out")
    if len(ranking.order) == 1:
        return Finding("only-method", method=method, task=task, priced=bool(chosen.decision))
    if not rivals and not ruled_out:
        by_limits = bool(ranking.with_status("misses limits"))
        return Finding("last-standing", method=method, by_limits=by_limits)
    mean_rank, control = ranking.ranks.mean(), ranking.options.control
    firsts = list(ranking.scope.entrants) if control is None else [control]
    return Finding(
        "use",
        method=method,
        priced=bool(chosen.decision),
        task=task,
        rivals=rivals,
        tied=bool(rivals and mean_rank[method] == mean_rank[rivals[0]]),
        first=method == ranking.order[0],
        guess=not ruled_out,
        against=[] if ranking.question != "control" or method in firsts else firsts,
    )


def _details(ranking: Ranking, chosen: Recommendation, of_all: bool) -> Iterator[Finding]:
    """Yield the reasons. Those ``of_all`` methods would be misread as a newcomer's."""
    method, decision = chosen.method, chosen.decision
    if chosen.reason == "limits-unmet":
        yield from practice.rows_for_limits(ranking)
        if ranking.single:
            yield practice.limits_on_test_rows(ranking, ranking.with_status("misses limits")[0])
    elif chosen.reason in ("no-skill", "no-saving", "holdout-broke"):
        yield from practice.why_none(ranking, chosen)
    elif method:
        if of_all and not decision:
            yield from _score(ranking, method)
        yield from practice.in_practice(ranking, method, decision)
    else:
        return
    yield from practice.on_holdout(ranking)
    yield from practice.prevalence(ranking)
    if chosen.reason != "no-skill" and of_all:
        yield from practice.implied_price(ranking)
    yield from practice.importance(ranking.scope)
    if method and of_all:
        yield from _ruled_out(ranking, bool(decision))
        yield from _not_ruled_out(ranking, bool(decision))
    if method:
        yield from _command(ranking, chosen)


def _score(ranking: Ranking, method: str) -> Iterator[Finding]:
    scope, label = ranking.scope, ranking.label
    if not isnan(score := ranking.scores[method].mean(skipna=False)):
        yield Finding(
            "score",
            metric=label,
            score=score,
            ends=ranking.intervals[method],
            alpha=scope.options.alpha,
            datasets=len(ranking.scores),
        )
    if scope.scorers and (about := scope.metric(label).entry.help):
        meaning = about.partition(". ")[0].rstrip(".")
        yield Finding("metric", metric=label, meaning=meaning, lower_is_better=ranking.sign < 0)


def _ruled_out(ranking: Ranking, priced: bool) -> Iterator[Finding]:
    if methods := ranking.with_status("ruled out"):
        gaps = ranking.contenders.set_index("method").loc[methods, "gap"]
        yield Finding(
            "ruled-out",
            methods=methods,
            gaps=[gaps.min(), gaps.max()] if (gaps > 0).all() else [],
            datasets=len(ranking.scores),
            priced=priced,
            alpha=ranking.scope.options.alpha,
        )


def _not_ruled_out(ranking: Ranking, priced: bool) -> Iterator[Finding]:
    """Yield how far behind the contenders may be, and what would decide between them."""
    if len(methods := ranking.with_status("contender")) < 2:
        return
    bounds = ranking.contenders.set_index("method").loc[methods, "gap_high"]
    known = bounds.max() > 0 and bounds.notna().all()
    behind = bounds.tolist() if known else []
    yield Finding("contenders", methods=methods, behind=behind, priced=priced)
    have, unit = ranking.contest.have, ranking.contest.unit
    if ranking.units_needed:
        yield Finding("too-little-data", have=have, unit=unit)
    elif known:
        yield Finding("resolution", have=have, needed=4 * have, unit=unit)


def _command(ranking: Ranking, chosen: Recommendation) -> Iterator[Finding]:
    """Yield the command for one dataset. One with blanks is worth giving only for a cost."""
    if ranking.single is None:
        return
    if ranking.scope.is_imported(chosen.method):
        yield Finding("imported", method=chosen.method)
        return
    command = fit_command(ranking.scope.record, ranking.single.dataset, chosen.method)
    if command.placeholders and not chosen.decision:
        return
    if command.placeholders:
        yield Finding("placeholders", names=list(command.placeholders))
    yield Finding("command", command=command.text)


def _advise_one_dataset(ranking: Ranking) -> Iterator[Finding]:
    """Point to the report on one dataset, if costs are at stake or the datasets are too few."""
    scope = ranking.scope
    if len(scope.scorers) > 1 and (ranking.units_needed or practice.is_cost(ranking)):
        yield Finding("one-dataset")


def _standing(ranking: Ranking) -> Iterator[Finding]:
    """Yield a headline with the places of the methods that are not stored, and then their tests."""
    scope, label, among = ranking.scope, ranking.label, _places(ranking)
    places = [one for one in among if one["method"] in scope.entrants]
    placed = [one["method"] for one in places]
    if not placed:
        yield Finding("newcomer-failed", methods=list(scope.entrants), metric=label)
        return
    if len(placed) == len(among):
        yield Finding("no-stored-score", methods=placed, metric=label)
        return
    yield Finding("place", places=places, among=len(among), task=practice.task(ranking))
    yield from _strongest_rival(ranking, placed[0], named=len(placed) > 1)
    yield from _duels(ranking, placed[:_MOST_DESCRIBED])
    if len(placed) > _MOST_DESCRIBED:
        yield Finding("more-newcomers", count=len(placed) - _MOST_DESCRIBED)
    yield from _without_threshold(ranking, placed[0])


def _strongest_rival(ranking: Ranking, method: str, named: bool) -> Iterator[Finding]:
    """Yield the gap to the best-placed stored method, which no number of weak rivals changes."""
    table = ranking.against_stored
    for pair in table[(table["a"] == method) & table["p"].notna()].head(1).to_dict("records"):
        ours = pair["difference"] if isnan(pair["estimate"]) else pair["estimate"]
        lead = 0.0 - ranking.sign * ours
        # The interval is of the gap in the direction that the sentence gives it.
        ends = sorted(copysign(1, ours) * pair[end] for end in ("ci_low", "ci_high"))
        yield Finding(
            "strongest-rival",
            method=method,
            named=named,
            rival=pair["b"],
            lead=lead,
            ends=ends,
            is_cost=practice.is_cost(ranking),
            alpha=ranking.options.alpha,
            across=ranking.sample.test == "wilcoxon",
        )


def _places(ranking: Ranking) -> list[dict[str, Any]]:
    """Return the place of each method that has a score, the best first."""
    totals = ranking.ranks.sum()[ranking.order][ranking.scores.count() > 0]
    rows = zip(totals.index, totals.rank(method="min"), totals.duplicated(keep=False), strict=True)
    return [{"method": name, "place": int(place), "joint": joint} for name, place, joint in rows]


def _without_threshold(ranking: Ranking, method: str) -> Iterator[Finding]:
    """Yield a method's place by how it orders the rows: counts mostly measure the threshold."""
    scope = ranking.scope
    if scope.metric(ranking.label).needs != "y_pred":
        return
    with suppress(InputError):  # the package that registers the metric may be absent
        among = _places(Ranking(scope.narrow(metrics=[WITHOUT_THRESHOLD])))
        for one in among:
            if one["method"] == method and len(among) > 1:
                yield Finding("place-by-ranking", **one, among=len(among))


def _duels(ranking: Ranking, methods: Sequence[str]) -> Iterator[Finding]:
    """Yield which stored methods each of these beats and loses to, and then the risk of error."""
    table, options = ranking.against_stored, ranking.scope.options
    tested = table[table["a"].isin(methods) & table["p"].notna()]
    if tested.empty:
        # Under a control that is stored, its own sentence has all the tests.
        if options.control is None:
            yield Finding("duel-untested")
        return
    unit, have = tested["unit"].iloc[0], int(tested["n"].max())
    if needed := ranking.datasets_needed:
        yield Finding("duel-too-few", have=have, needed=needed, unit=unit)
        return
    for method, pairs in tested.groupby("a", sort=False):
        found = evidence.outcomes(ranking, pairs)
        yield Finding("duel", method=method, named=len(methods) > 1, **found)
        yield Finding("duel-counts", method=method, **found)
    yield Finding("duel-risk", alpha=options.alpha, correction=options.correction, unit=unit)
