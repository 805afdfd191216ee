"""A comparison from start to end: plan it, run it, and follow up on the method that it chose."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

from imbbench.data import loading
from imbbench.data.costs import without_revealing_costs
from imbbench.deploy.follow_ups import FollowUps
from imbbench.fit.cautions import without_needless_advice
from imbbench.fit.resolve.metric import default_metric, resolve_metric
from imbbench.fit.resolve.refusals import check_goal
from imbbench.io.writing import OutputFiles, refuse_overwriting
from imbbench.registry.discovery import Registry
from imbbench.results.files import names_to_save
from imbbench.results.findings.verdict import WITHOUT_THRESHOLD
from imbbench.results.result import Result
from imbbench.results.subgroups import with_subgroups
from imbbench.run.against import plan_against
from imbbench.run.challenge import add_rivals
from imbbench.run.plan import Plan, make_plan, resolve_methods, resolve_metrics
from imbbench.run.recording import describe_dataset
from imbbench.run.runner import Progress, run_plan
from imbbench.spec.options import DataOptions, Options, Settings, check_keywords, options_of
from imbbench.stats import parametric
from imbbench.stats.scoring import Scorer
from imbbench.store.database import FILE_NAME, claim, writing
from imbbench.wording import Finding


@contextmanager
def comparison(
    data: Any,
    methods: Any,
    metrics: str | Sequence[str] | None,
    out: str | Path | None,
    registry: Registry,
    options: dict[str, Any],
    progress: Progress | None = None,
    planned: Callable[[Plan], None] | None = None,
    command: str = "",
    also_writes: Sequence[Path] = (),
) -> Iterator[Result]:
    """Run a comparison, and keep other runs out of its folder while the caller writes there.

    ``planned`` is called once all is checked, before anything runs. ``also_writes`` are further
    files that the caller will write, which must not be inputs.
    """
    known = options_of(Settings) | options_of(Options) | options_of(DataOptions)
    check_keywords(options, known, beside=["methods", "metrics", "plugins"])
    settings, analysis = Settings.among(options), Options.among(options)
    reading = DataOptions.among(options)
    # A mistyped method is refused before the data is read, which may take long.
    resolved_metrics = resolve_metrics(default_metric(2) if metrics is None else metrics, registry)
    resolved_metrics[0].check_ranks()
    resolved = resolve_methods(methods, registry, resolved_metrics[0], settings)
    loaded = loading.load_datasets(data, registry, reading)
    notices = [Finding("plugin-problem", problem=problem) for problem in registry.problems]
    if (n_classes := max(len(one.classes) for one in loaded)) > 2:
        if metrics is None:
            metrics = default_metric(n_classes)
            notices.append(Finding("several-classes"))
        resolved_metrics = resolve_metrics(metrics, registry, n_classes)
        resolved = resolve_methods(methods, registry, resolved_metrics[0], settings)
    costs = [name for metric in resolved_metrics for name in metric.cost_columns]
    costs += [name for method in resolved for name in method.cost_columns]
    datasets = [
        without_revealing_costs(without_needless_advice(one, resolved), costs) for one in loaded
    ]
    datasets = [with_subgroups(dataset, settings.by) for dataset in datasets]
    resolved, rivals = add_rivals(
        settings.challenge, resolved, datasets, registry, resolved_metrics[0]
    )
    plan = make_plan(datasets, resolved, resolved_metrics, settings, by_default=methods is None)
    for dataset in datasets:
        check_goal(dataset, [], resolved_metrics)
    plan = plan_against(replace(plan, rivals=rivals), registry)
    analysis.check(plan.labels)
    plan = replace(plan, notices=[*notices, *plan.notices], plugins=registry.files)
    folder = None if out is None else Path(out).expanduser()
    names = names_to_save(settings, [method.spec for method in resolved])
    saved = [] if folder is None else [folder / name for name in (*names, FILE_NAME)]
    inputs = [*registry.files, *settings.predictions, *filter(None, [settings.holdout])]
    inputs += [file for dataset in datasets for file in dataset._source.files]
    refuse_overwriting(inputs, [*saved, *also_writes])
    if folder is not None:
        OutputFiles(folder, names).check()
    follow_ups = FollowUps.of(plan)
    early: dict[str, Scorer] = {}
    meanwhile = _get_ahead(plan, registry, analysis, early)
    with nullcontext() if folder is None else claim(folder):
        with writing(folder) as store:
            if planned:
                planned(plan)
            progress = progress or (lambda *_: None)
            record = run_plan(plan, store, asdict(analysis), command, progress, meanwhile)
            record = follow_ups.run(store, record, registry)
        result = Result(record, registry)
        for name, scorer in early.items():
            result._scope.all_scorers[name].take_over(scorer)
        yield result


def _get_ahead(
    plan: Plan, registry: Registry, analysis: Options, scorers: dict[str, Scorer]
) -> Iterator[None]:
    """Do, a step at a time, what the analysis will need and the run's own folds have no part in.

    That is to import pingouin, if there are workers to wait for, and to score the stored methods
    in ``scorers``, by dataset.
    """
    if len(plan.datasets) > 1 and plan.settings.jobs != 0:
        parametric.load()
        yield
    if plan.stored is None:
        return
    metrics = [plan.metrics[0]]
    if metrics[0].needs == "y_pred" and registry.find(WITHOUT_THRESHOLD, "metric"):
        metrics.append(resolve_metric(WITHOUT_THRESHOLD, registry))
    for position, stored in enumerate(plan.stored.trials):
        results = replace(stored, dataset=describe_dataset(plan, position))
        scorer = results.scorer(plan.settings.prevalence, analysis.average == "folds")
        for method, metric in product(stored.folds, metrics):
            scorer.spread(method, metric)
        scorers[scorer.dataset.name] = scorer
        yield
