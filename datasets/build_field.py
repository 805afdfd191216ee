"""Compute the stored results of the field, as imbbench_datasets/data/field.

    python datasets/build_field.py [DATA]... [-m METHOD]... [--jobs N | --scheduler ADDRESS]

Each dataset is a comparison with the default settings, timed in CPU seconds, whose folds also keep
what other metrics would choose from. The smallest come first, and each part is written as soon as
it ends. A part keeps the methods that it has, unless they are named with -m or their specs, the
data, the folds or the prediction version have changed. So name a method whose code you changed.

Finished folds wait in the work folder, and a run that was stopped goes on from there. Delete that
folder afterwards. The whole field takes about 5 CPU hours, and needs XGBoost and CatBoost.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import imbbench
from imbbench.run.shipping import update_part
from imbbench_datasets.hooks import FIELD_SUITES, field_folder, methods_on

WORK = Path(__file__).parents[1] / ".field-work"


def labels(methods: Sequence[str] | None) -> list[str]:
    return [spec.label for spec in imbbench.parse_methods(methods)] if methods else []


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="*", default=FIELD_SUITES, help="datasets or suites")
    parser.add_argument("-m", "--method", action="append", help="compute it again; repeatable")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--scheduler")
    parser.add_argument("--set", nargs="+", help="other methods for the parts to hold")
    parser.add_argument("--into", type=Path, default=field_folder(), help="the folder of the parts")
    parser.add_argument("--work", type=Path, default=WORK, help="the folder of unfinished work")
    given = parser.parse_args(arguments)
    datasets = imbbench.load_datasets(list(given.data))
    datasets.sort(key=lambda one: len(one.y) ** 1.5 * one.X.shape[1])
    held = [labels(given.set) or methods_on(dataset) for dataset in datasets]
    again = labels(given.method)
    if strangers := set(again).difference(*held):
        parser.error(f"these parts have no method '{min(strangers)}'")
    options = {"jobs": given.jobs, "scheduler": given.scheduler}
    for place, (dataset, methods) in enumerate(zip(datasets, held, strict=True), 1):
        done = update_part(given.into, dataset, methods, given.work, again, **options)
        print(f"{place}/{len(datasets)} {dataset.name}: {done}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except imbbench.InputError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
