"""Registers the catalogue of datasets, the suites, which are named lists of them, and the field."""

from functools import cache, partial
from pathlib import Path

import imbbench
from imbbench import describe, hookimpl
from imbbench_datasets import bundled, downloads

FIELD_SUITES = ("core", "keel", "chao-peng", "multiclass", "genes")
_ABOUT_THE_FIELD = (
    "Results on core, keel, chao-peng, multiclass and genes. auto and balanced-gb were designed on "
    "some of those sets, which favours them."
)
# KEEL calls a set highly imbalanced from this ratio on.
_HIGH_RATIO = 9
QUICK = [
    "abalone-21_vs_8",
    "cleveland-0_vs_4",
    "dermatology-6",
    "ecoli3",
    "glass6",
    "haberman",
    "led7digit-0-2-4-5-6-7-8-9_vs_1",
    "new-thyroid1",
    "page-blocks-1-3_vs_4",
    "yeast-1_vs_7",
]
# Chao and Peng's text names 15 of their 26 sets. These have a KEEL file.
_NAMED = [
    "ecoli-0-1-3-7_vs_2-6",
    "ecoli-0-1-4-6_vs_5",
    "ecoli-0-3-4-6_vs_5",
    "new-thyroid1",
    "page-blocks-1-3_vs_4",
    "shuttle-2_vs_5",
    "yeast-0-2-5-7-9_vs_3-6-8",
    "yeast-0-3-5-9_vs_7-8",
    "yeast4",
    "yeast5",
    "zoo-3",
]
# Our reading of "Glass", "Hepatitis" and "Pageblock 2 vs 3".
_READ = ["glass6", "hepatitis", "page-blocks-2_vs_3"]
# For Echo, whose target is not stated, and the 11 unnamed sets: one from each further family.
_STAND_INS = [
    "abalone9-18",
    "car-good",
    "cleveland-0_vs_4",
    "dermatology-6",
    "flare-F",
    "haberman",
    "led7digit-0-2-4-5-6-7-8-9_vs_1",
    "pima",
    "vehicle0",
    "vowel0",
    "winequality-red-4",
    "wisconsin",
]


def _one_of_each_family(names: list[str]) -> list[str]:
    """Pick each family's highly imbalanced set with most positives, or else its most imbalanced."""

    def merit(name: str) -> tuple[float, int]:
        minority, majority = sorted(bundled.index()[name]["classes"].values())
        return min(majority / minority, _HIGH_RATIO), minority

    families: dict[str, list[str]] = {}
    for name in sorted(names):
        families.setdefault(bundled.family_of(name), []).append(name)
    return [max(members, key=merit) for members in families.values()]


def suites() -> dict[str, tuple[list[str], str]]:
    """Return the members and the line of help of each suite."""
    keel = [name for name, facts in bundled.index().items() if "positive" in facts["classes"]]
    # datasets/build.py bundles a table of several classes only if it meets this suite's rule.
    several = [name for name, facts in bundled.index().items() if len(facts["classes"]) > 2]
    several.remove("srbct")
    return {
        "quick": (QUICK, "10 small KEEL sets from 10 families."),
        "keel": (keel, "KEEL's 100 imbalanced binary sets, from 26 families."),
        "applied": (
            list(bundled.applied_index()),
            "24 real tables from 24 sources, of up to 10,000 rows.",
        ),
        "core": (
            [*bundled.applied_index(), *_one_of_each_family(keel)],
            "50 independent sets: the applied ones, and one from each KEEL family.",
        ),
        "chao-peng": (
            [*_NAMED, *_READ, *_STAND_INS],
            "A reconstruction of Chao and Peng's 26 sets: 14 that they name and 12 stand-ins.",
        ),
        "multiclass": (
            several,
            f"{len(several)} independent, imbalanced sets of 3 to 10 classes.",
        ),
        "genes": (
            [*downloads.DOWNLOADS, "srbct"],
            "6 gene-expression sets: 5 binary ones, downloaded on first use, and srbct.",
        ),
    }


def field_folder() -> Path:
    """Return the folder of the field's parts, which datasets/build_field.py writes."""
    return Path(__file__).parent / "data" / "field"


def methods_on(dataset: "imbbench.Dataset") -> list[str]:
    """Return the methods of a dataset's part. The costliest are left off the gene sets."""
    left_off = _labels("field-costly-on-genes") if dataset.name in suites()["genes"][0] else []
    whole = _labels("field" if len(dataset.classes) == 2 else "field-multiclass")
    return [label for label in whole if label not in left_off]


@cache
def _labels(method_set: str) -> list[str]:
    return [spec.label for spec in imbbench.parse_methods(method_set)]


@hookimpl
def imbbench_datasets() -> dict[str, object]:
    catalogue: dict[str, object] = {
        name: describe(members, help=line) for name, (members, line) in suites().items()
    }
    for name in bundled.index():
        catalogue[name] = describe(
            partial(bundled.load, name),
            help=bundled.help_of(name),
            citation=bundled.citation_of(name),
        )
    for name in bundled.applied_index():
        catalogue[name] = describe(
            partial(bundled.load_applied, name),
            help=bundled.applied_help(name),
            citation=bundled.applied_citation(name),
        )
    for name, download in downloads.DOWNLOADS.items():
        catalogue[name] = describe(
            partial(downloads.load, name), help=download.help, citation=download.citation
        )
    return catalogue


@hookimpl
def imbbench_stored_results() -> dict[str, object]:
    return {"field": describe(field_folder, help=_ABOUT_THE_FIELD)}
