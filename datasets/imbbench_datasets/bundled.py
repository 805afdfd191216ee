"""The datasets that ship with imbbench. datasets/build.py writes their files."""

import json
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import imbbench
from imbbench_datasets.credits import FAMILIES, citation_of, family_of

if TYPE_CHECKING:
    import pandas as pd

_DATA = files("imbbench_datasets") / "data"
_MOST_NAMED = 3
_DEFECTS = {
    "new-thyroid2": "It has the same rows and classes as new-thyroid1, in another order, so the "
    "two are one piece of evidence.",
    "ecoli-0_vs_1": "KEEL's label 'positive' marks the larger class here. The smaller class, "
    "labelled 'negative', is scored as positive.",
    "hepatitis": "These are the 80 rows, of 155, that have no missing value.",
    "vowel0": "TT and SpeakerNumber identify the recording but count as features, as in KEEL, "
    "and each speaker falls on both sides of a split.",
}
_LOST_DIGITS = (
    "KEEL's file lost '0.' and trailing zeros (0.49 became 49, but 0.40 became 4). The values "
    "are kept as they are, so that scores compare with the literature."
)


@cache
def index() -> dict[str, dict[str, Any]]:
    """Return the facts of each bundled set, by name."""
    facts: dict[str, dict[str, Any]] = json.loads((_DATA / "index.json").read_bytes())["datasets"]
    return facts


def help_line(subject: str, features: int, class_sizes: list[int], nominal: int = 0) -> str:
    """Return the line that describes a dataset in a list."""
    kinds = f" ({nominal} nominal)" if nominal else ""
    sizes = "/".join(f"{size:,}" for size in class_sizes)
    return f"{subject}: {sum(class_sizes):,} rows, {features:,} features{kinds}, classes {sizes}."


def help_of(name: str) -> str:
    facts = index()[name]
    subject = FAMILIES[family_of(name)][0]
    sizes = list(facts["classes"].values())
    return help_line(subject, facts["features"], sizes, len(facts["nominal"]))


def load(name: str) -> "imbbench.Dataset":
    import pandas as pd

    facts = index()[name]
    with (_DATA / f"{name}.csv.gz").open("rb") as file:
        frame = pd.read_csv(
            file,
            compression="gzip",
            dtype=dict.fromkeys([*facts["nominal"], facts["target"]], "str"),
            keep_default_na=False,
            na_values=[""],
        )
    # As categories they stay nominal, whatever they look like.
    for column in facts["nominal"]:
        frame[column] = frame[column].astype("category")
    return imbbench.Dataset.from_frame(
        frame,
        facts["target"],
        name=name,
        family=family_of(name),
        citation=citation_of(name),
        notices=_notices(name, frame[facts["nominal"]]),
    )


def _notices(name: str, nominal: "pd.DataFrame") -> tuple[str, ...]:
    notices = [_DEFECTS[name]] if name in _DEFECTS else []
    if name.startswith("ecoli-0-"):
        notices.append(_LOST_DIGITS)
    coded = [
        str(column)
        for column, values in nominal.items()
        if all(category.replace(".", "", 1).isdigit() for category in values.cat.categories)
    ]
    if coded:
        more = f" and {len(coded) - _MOST_NAMED} more" if len(coded) > _MOST_NAMED else ""
        notices.append(
            "Read as nominal, as KEEL's header says, though the values look like numbers: "
            f"{', '.join(coded[:_MOST_NAMED])}{more}."
        )
    return tuple(notices)
