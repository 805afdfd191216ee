"""What voids or qualifies an answer, and then the notices about the data and the run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress
from math import isclose
from textwrap import shorten

import numpy as np

from imbbench.results import subgroups
from imbbench.results.classes import chance_of_fewer_hits, recalls, resemblance
from imbbench.results.counts import USUAL_ROPE
from imbbench.results.findings.practice import metric_name, rows_for_limits
from imbbench.results.ranking import Ranking
from imbbench.results.scope import Scope
from imbbench.results.score_tables import registered_metric
from imbbench.results.tables import method_folds
from imbbench.store.predictions import HOLDOUT
from imbbench.text import listed
from imbbench.wording import Finding

# The notices of a holdout that make its score doubtful, and so belong with the answer.
_HOLDOUT_WARNINGS = ("holdout-shares-rows", "holdout-shares-groups", "holdout-not-later")
_ABOVE_THE_ANSWER = ("choice", "alarm")
_NOTABLE_CHANGE = 0.1
_LONGEST_CAUSE = 100
_FEW_TEST_ROWS = 10


def cautions(ranking: Ranking) -> Iterator[Finding]:
    """Yield the alarms and warnings, the gravest first."""
    for check in _leaks, _failures, _handicaps, _limits, _holdout, _drift, _blind_spots, _classes:
        yield from check(ranking)


def about_data(scope: Scope) -> Iterator[Finding]:
    """Yield the choices that were made from the data, and the alarms about it."""
    # With one dataset its name goes without saying.
    subject = f"{scope.datasets[0]}: " if len(scope.datasets) == 1 else ""
    for note in *_from_datasets(scope), *map(Finding.of, scope.record.notices):
        if _is_above_the_answer(scope, note):
            yield Finding.of({**note.to_data(), "text": note.text.removeprefix(subject)})


def _is_above_the_answer(scope: Scope, note: Finding) -> bool:
    """Among several datasets, what is odd about those of the catalogue is only a notice."""
    names = note.fields.get("from_datasets", ())
    in_catalogue = bool(names) and all(scope.all_scorers[name].dataset.citation for name in names)
    return note.place in _ABOVE_THE_ANSWER and not (in_catalogue and len(scope.datasets) > 1)


def _leaks(ranking: Ranking) -> Iterator[Finding]:
    sanity = ranking.sanity
    for method, rows in sanity[sanity["flagged"]].groupby("method", sort=False):
        score, chance = rows.sort_values("p").iloc[0][["balanced_accuracy", "chance"]]
        datasets = list(rows["dataset"])
        yield Finding("leak", method=method, datasets=datasets, score=score, chance=chance)
    for method in sanity.loc[sanity["ignores_labels"], "method"].unique():
        yield Finding("frozen", method=method)


def _failures(ranking: Ranking) -> Iterator[Finding]:
    scope, missing = ranking.scope, ranking.scores.isna().sum()
    if failed := {name: int(missing[name]) for name in ranking.order if missing[name]}:
        scores = (scope.score(ranking.label, d, m) for d in scope.datasets for m in failed)
        causes = {score.cause for score in scores if score.cause and scope.scorers}
        cause = shorten(causes.pop(), _LONGEST_CAUSE) if len(causes) == 1 else ""
        if len(scope.datasets) == 1:
            found = Finding("failed", methods=list(failed), cause=cause)
        else:
            unjudged = ranking.with_status("failed")
            found = Finding("failed-somewhere", failed=failed, unjudged=unjudged, cause=cause)
        # A stored method's failure is no news of this run.
        yield found if failed.keys() - scope.stored else found.moved("leaderboard", terminal=False)
    lost = [name for name in scope.datasets if name not in ranking.scores.index]
    if lost and len(ranking.scores):
        yield Finding("dataset-failed", datasets=lost)


def _handicaps(ranking: Ranking) -> Iterator[Finding]:
    """Yield the stored methods that were tuned for another metric than the one that ranks them."""
    scope, by_metric = ranking.scope, defaultdict(list)
    for method in (name for name in ranking.order if name in scope.stored):
        first = scope.record.first_metric(method)
        if first != ranking.label and _was_tuned(scope, method):
            by_metric[first].append(method)
    for first, methods in by_metric.items():
        yield Finding("stored-other-metric", methods=methods, tuned_for=first, metric=ranking.label)


def _was_tuned(scope: Scope, method: str) -> bool:
    return any(fold.chosen or fold.tuned for one in scope.scorers for fold in one.folds[method])


def _limits(ranking: Ranking) -> Iterator[Finding]:
    """Yield which methods missed the limits and how, unless the headline says that all did."""
    missed = ranking.limits[~ranking.limits["eligible"]]
    if missed.empty or not ranking.with_status("contender"):
        return
    # An imported method promises nothing, so it can only have broken a limit.
    broke = missed["promised"] | missed["method"].map(ranking.scope.is_imported)
    for broken, rows in missed.groupby(broke):
        methods, limits, datasets = (list(rows[c].unique()) for c in ("method", "limit", "dataset"))
        where = [] if ranking.single else datasets
        yield Finding(
            "limits-missed", methods=methods, limits=limits, datasets=where, broken=bool(broken)
        )
    yield from (found.moved("warning") for found in rows_for_limits(ranking))


def _holdout(ranking: Ranking) -> Iterator[Finding]:
    """Yield what makes the holdout's score doubtful, or the cross-validation's."""
    scope, alpha = ranking.scope, ranking.scope.options.alpha
    if (held := scope.under(HOLDOUT)) is None:
        return
    (method,), (tested,), metric = held.methods, held.scorers, scope.metric(ranking.label)
    file, notes = tested.dataset.source.text, map(Finding.of, tested.dataset.notices)
    yield from (note.moved("warning") for note in notes if note.code in _HOLDOUT_WARNINGS)
    plain = tested.score(method, metric)
    if plain.cause:
        yield Finding("holdout-failed", method=method, file=file, cause=plain.cause)
        return
    # Intervals hold the shares of the classes fixed, so two compare only at the same shares.
    now, before = (one.counts[1] / one.counts.sum() for one in (tested, scope.scorers[0]))
    if len(tested.counts) == 2 and tested.prevalence is None:
        tested = replace(tested, prevalence=before)
    found = tested.estimate(method, metric, alpha)
    if not isclose(found.value, plain.value, rel_tol=_NOTABLE_CHANGE):
        yield Finding("holdout-prevalence", file=file, now=now, before=before, score=found.value)
    cv_low, cv_high = ranking.intervals[method]
    if found.high < cv_low if ranking.sign > 0 else found.low > cv_high:
        yield Finding("holdout-worse", method=method, file=file)


def _drift(ranking: Ranking) -> Iterator[Finding]:
    """Yield the clearest trend in the prevalence, and the clearest in a score."""
    for what in "prevalence", "score":
        if not (trends := [trend for trend in ranking.drift if trend.what == what]):
            continue
        clearest = min(trends, key=lambda trend: trend.p)
        ends, where = (clearest.first, clearest.last), "" if ranking.single else clearest.dataset
        others = sorted({trend.dataset for trend in trends} - {clearest.dataset})
        if what == "prevalence":
            n_classes = len(ranking.scope.all_scorers[clearest.dataset].counts)
            yield Finding(
                "prevalence-drift", classes=n_classes, ends=ends, dataset=where, others=others
            )
        else:
            metric, method = metric_name(ranking), clearest.method
            yield Finding(
                "score-drift", metric=metric, method=method, ends=ends, dataset=where, others=others
            )


def _blind_spots(ranking: Ranking) -> Iterator[Finding]:
    """Yield what the comparison could not check, or could not count in full."""
    scope, sanity = ranking.scope, ranking.sanity
    datasets, families = len(ranking.families), len(set(ranking.families))
    if families < datasets and len(ranking.order) > 1:
        yield Finding("shared-families", datasets=datasets, families=families)
    if sanity["p"].count() and not sanity["flagged"].any():
        yield Finding("no-leak-found")
    incomplete = sanity.loc[sanity["p"].isna(), "method"].unique()
    if unchecked := [name for name in incomplete if name not in ranking.with_status("failed")]:
        yield Finding("leak-unchecked", methods=unchecked)
    if imported := [name for name in scope.methods if scope.is_imported(name)]:
        yield Finding("imported-unchecked", methods=imported)


def notices(ranking: Ranking) -> list[Finding]:
    """Return each notice once, with the datasets, methods and folds that gave it."""
    scope, record = ranking.scope, ranking.scope.record
    held = [one.dataset for one in record.predictions.select(HOLDOUT)]
    parts = [part for part in (record, *held, record.importance) if part]
    of_run = [Finding.of(notice) for part in parts for notice in part.notices]
    found = [
        *_about_view(ranking),
        *(_about_table(ranking) if scope.table else _about_tests(ranking)),
        *(note for note in of_run if note.code not in _HOLDOUT_WARNINGS),
        *_from_datasets(scope),
        *_from_folds(scope),
    ]
    below = (note for note in found if not _is_above_the_answer(scope, note))
    return list({note.text: note.moved("notice") for note in below}.values())


def _about_view(ranking: Ranking) -> Iterator[Finding]:
    """Yield how the analysis differs from the one that the methods were run for."""
    scope, record, label = ranking.scope, ranking.scope.record, ranking.label
    own = (method for method in scope.methods if method not in scope.stored)
    if label != record.metrics[0] and any(_was_tuned(scope, method) for method in own):
        yield Finding("other-metric", tuned_for=record.metrics[0], metric=label)
    if 1 < len(scope.scorers) < len(scope.all_scorers) or len(scope.methods) < len(record.methods):
        yield Finding("part-of-run")


def _about_tests(ranking: Ranking) -> Iterator[Finding]:
    """Yield the limits of the tests on one dataset."""
    scorer = ranking.single
    if scorer is None or ranking.scores.empty:
        return
    if ranking.scope.options.correction == "nemenyi" and ranking.pairwise["p"].count():
        yield Finding("nemenyi-replaced")
    if scorer.dataset.n_folds == 1:
        yield Finding("one-split")
    if scorer.counts.min() < _FEW_TEST_ROWS:
        yield Finding("few-test-rows", rows=int(scorer.counts.min()))
    lacking = compress(ranking.order, np.isnan(ranking.sample.values).T.min(axis=1))
    if untested := [name for name in lacking if ranking.scores[name].count()]:
        yield Finding("no-fold-values", metric=ranking.label, methods=untested)


def _about_table(ranking: Ranking) -> Iterator[Finding]:
    """Yield what was assumed of a table of scores."""
    if ranking.sign > 0 and not registered_metric(ranking.label, ranking.scope.registry):
        yield Finding("higher-is-better")
    largest, rope = np.nanmax(abs(ranking.scores.to_numpy()), initial=0), ranking.options.rope
    if largest > 10 and rope == USUAL_ROPE:
        yield Finding("narrow-rope", rope=rope, largest=float(largest))


def _from_datasets(scope: Scope) -> Iterator[Finding]:
    """Yield the notices of reading and splitting, each with the field ``from_datasets``."""
    notes, where = {}, defaultdict(list)
    for scorer in scope.scorers:
        for note in map(Finding.of, scorer.dataset.notices):
            notes[note.text] = note
            where[note.text].append(scorer.dataset.name)
    for text, names in where.items():
        yield notes[text].about(listed(names, 5), from_datasets=names)


def _from_folds(scope: Scope) -> Iterator[Finding]:
    """Yield the notices of training. A condition adds its failures, and what is new under it."""
    usual = [
        (dataset, method, Finding.of(notice))
        for dataset, method, folds in method_folds(scope)
        for fold in folds
        for notice in fold.notices
    ]
    said, failed, further = {(d, m, note.text) for d, m, note in usual}, [], []
    for condition in scope.record.predictions.swept:
        under = scope.under(condition)
        for dataset, method, folds in method_folds(under) if under else ():
            place = f"{dataset} at {condition.text}"
            causes = (fold.failure for fold in folds if fold.failure)
            failed += [(place, method, Finding("fold-failed", cause=cause)) for cause in causes]
            notes = (Finding.of(notice) for fold in folds for notice in fold.notices)
            further += [(place, method, n) for n in notes if (dataset, method, n.text) not in said]
    for given in failed, usual, further:
        yield from _grouped(scope, given)


def _grouped(scope: Scope, given: Iterable[tuple[str, str, Finding]]) -> Iterator[Finding]:
    """Yield each notice once, led by where it was given. Stored methods' are not printed."""
    notes = {}
    where: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for place, method, note in given:
        notes[note.text] = note
        where[note.text][place, method] += 1
    for text, counts in where.items():
        places, methods = (list(dict.fromkeys(names)) for names in zip(*counts, strict=True))
        subject = Finding("in-folds", methods=methods, places=places, folds=counts.total())
        stored = set(methods) <= set(scope.stored)
        yield notes[text].about(subject.text).moved("notice", terminal=not stored)


def _classes(ranking: Ranking) -> Iterator[Finding]:
    """Yield what a user of the leading contender must know about classes and subgroups."""
    method = (ranking.with_status("contender") or ranking.order)[0]
    if ranking.single and not ranking.single.failure(method):
        yield from recalls(ranking.single, method)
        yield from _unlearnt(ranking, method)
    yield from _subgroups(ranking, method)


def _subgroups(ranking: Ranking, method: str) -> Iterator[Finding]:
    """Yield the subgroups that are served worse and, for one dataset, the score of each."""
    scope, alpha = ranking.scope, ranking.scope.options.alpha
    for scorer in (scorer for scorer in scope.scorers if not scorer.failure(method)):
        metric = scope.metric(ranking.label)
        found = subgroups.served_worse(scorer, method, metric, alpha / len(scope.scorers))
        if not ranking.single:
            worse = (one for one in found if one.code == "subgroup-worse")
            yield from (one.about(scorer.dataset.name) for one in worse)
            continue
        table = subgroups.scores([scorer], [method], [metric], alpha)
        for column, own in table.dropna(subset="score").groupby("column", sort=False):
            ordered = own.sort_values("score", kind="stable")
            scores = ordered[["value", "score", "ci_low", "ci_high"]].to_numpy().tolist()
            about = {"method": method, "metric": metric_name(ranking), "column": column}
            yield Finding("subgroup-scores", scores=scores, alpha=alpha, **about)
        yield from found


def _unlearnt(ranking: Ranking, method: str) -> Iterator[Finding]:
    """Name those of several classes that no method finds, and those that only this one misses.

    A method finds a class if it gives that label more often to the class's rows than to others.
    """
    scorer, scope = ranking.scope.scorers[0], ranking.scope
    data, alpha = scorer.dataset, scope.options.alpha
    if len(data.classes) == 2:
        return
    tested = data.test_fold[0] >= 0
    y, units = data.y[tested], scorer.sampling(scope.metric(ranking.label), alpha).units[tested]
    labels = {m: scorer.labels(m)[:, tested] for m in ranking.order if not scorer.failure(m)}

    def finds(name: str, label: int) -> bool:
        given = (labels[name] == label).mean(axis=0)
        alike = resemblance(given, units)
        return chance_of_fewer_hits(given, units, y != label, alike) < alpha / len(labels)

    unlearnt = {}
    for label in np.unique(y).tolist():
        finder = next((name for name in labels if finds(name, label)), None)
        if finder is None:
            unlearnt[data.classes[label]] = int(scorer.counts[label])
        elif not (labels[method][:, y == label] == label).any():
            yield Finding("class-missed", method=method, label=data.classes[label], finder=finder)
    if unlearnt:
        yield Finding("class-not-learnt", labels=list(unlearnt), rows=sum(unlearnt.values()))
