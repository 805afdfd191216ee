"""The datasets that ship with imbbench, and whom to credit for each.

datasets/build.py writes the classic sets, most of which are KEEL's, and datasets/build_applied.py
the tables of the suite ``applied``. Every command lists them, so only loading imports pandas.
"""

import json
import tomllib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import imbbench

if TYPE_CHECKING:
    import pandas as pd

_DATA = files("imbbench_datasets") / "data"
_MOST_NAMED = 3
_MANY_REPEATS = 0.1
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

# Family: (subject, authors or donors).
FAMILIES = {
    "abalone": ("Age of abalone", "Nash et al. 1994"),
    "automobile": ("Insurance risk of cars", "Schlimmer 1987"),
    "balance": ("Balance scale", "Siegler 1976"),
    "car": ("Car evaluation", "Bohanec and Rajkovič 1988"),
    "cleveland": ("Heart disease", "Janosi, Steinbrunn, Pfisterer and Detrano 1989"),
    "contraceptive": ("Choice of contraceptive", "Lim 1997"),
    "dermatology": ("Skin diseases", "Ilter and Güvenir 1998"),
    "ecoli": ("Protein sites in E. coli", "Nakai and Horton 1996"),
    "flare": ("Solar flares", "Bradshaw 1989"),
    "glass": ("Glass identification", "German 1987"),
    "haberman": ("Survival after breast surgery", "Haberman 1976"),
    "hayes-roth": ("Stimuli of a study of concept learning", "Hayes-Roth and Hayes-Roth 1977"),
    "hepatitis": ("Survival of hepatitis", "Gong and Cestnik 1988"),
    "iris": ("Iris species", "Fisher 1936"),
    "kddcup": ("Network intrusions", "Stolfo et al. 1999"),
    "kr-vs-k": ("Chess endgames", "Bain and van Hoff 1994"),
    "led7digit": ("Noisy LED digits", "Breiman et al. 1984"),
    "lymphography": ("Lymphography", "Zwitter and Soklič 1988"),
    "new-thyroid": ("Thyroid function", "Coomans et al. 1983"),
    "page-blocks": ("Blocks of scanned pages", "Malerba 1995"),
    "pima": ("Diabetes", "Smith et al. 1988"),
    "poker": ("Poker hands", "Cattral and Oppacher 2007"),
    "segment": ("Image segments", "Vision Group, University of Massachusetts 1990"),
    "shuttle": ("Space shuttle radiators", "Catlett, for the Statlog project"),
    "srbct": ("Gene expression in childhood tumours", "Khan et al. 2001"),
    "vehicle": ("Vehicle silhouettes", "Siebert 1987, Turing Institute, Glasgow"),
    "vowel": ("Spoken vowels", "Deterding, Niranjan and Robinson 1989"),
    "winequality-red": ("Quality of red wine", "Cortez et al. 2009"),
    "winequality-white": ("Quality of white wine", "Cortez et al. 2009"),
    "wisconsin": ("Breast cancer cytology", "Wolberg and Mangasarian 1990"),
    "yeast": ("Protein sites in yeast", "Nakai and Horton 1996"),
    "zoo": ("Animal classes", "Forsyth 1990"),
}


@cache
def index() -> dict[str, dict[str, Any]]:
    """Return the facts of each classic set, by name."""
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


@cache
def family_of(name: str) -> str:
    """Return the parent table of a classic set, whose name begins with the parent's."""
    (family,) = (family for family in FAMILIES if name.startswith(family))
    return family


def citation_of(name: str) -> str:
    """Return the credit and licence of a classic set."""
    family = family_of(name)
    authors = FAMILIES[family][1]
    if family == "srbct":
        return f"{authors}. From the package ISLP (BSD-3-Clause). Licence of the data: not stated."
    is_keels = index()[name]["members"][0].endswith(".dat")
    prepared = " Prepared by KEEL (Alcalá-Fdez et al. 2011)." if is_keels else ""
    return f"{authors}; UCI Machine Learning Repository.{prepared} Licence: not stated."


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
        notices=_notices(name, frame),
    )


def _notices(name: str, frame: "pd.DataFrame") -> tuple[str, ...]:
    notices = [_DEFECTS[name]] if name in _DEFECTS else []
    if name.startswith("ecoli-0-"):
        notices.append(_LOST_DIGITS)
    if left_out := index()[name].get("left_out"):
        sizes = ", ".join(f"'{label}' ({count})" for label, count in left_out.items())
        notices.append(f"Classes with too few rows for ten folds are left out: {sizes}.")
    if (repeated := frame.duplicated().mean()) > _MANY_REPEATS:
        notices.append(
            f"{repeated:.0%} of the rows repeat an earlier one. As in the literature, such rows "
            "fall on both sides of a split, which flatters methods that memorise."
        )
    coded = [
        str(column)
        for column, values in frame[index()[name]["nominal"]].items()
        if all(category.replace(".", "", 1).isdigit() for category in values.cat.categories)
    ]
    if coded:
        more = f" and {len(coded) - _MOST_NAMED} more" if len(coded) > _MOST_NAMED else ""
        notices.append(
            "Read as nominal, as KEEL's header says, though the values look like numbers: "
            f"{', '.join(coded[:_MOST_NAMED])}{more}."
        )
    return tuple(notices)


@cache
def applied_index() -> dict[str, dict[str, Any]]:
    """Return the credits and sizes of each applied table, by name."""
    credits = tomllib.loads((_DATA / "applied" / "credits.toml").read_text("utf-8"))
    sizes = json.loads((_DATA / "applied" / "sizes.json").read_bytes())
    return {name: facts | sizes[name] for name, facts in credits.items()}


def applied_help(name: str) -> str:
    facts = applied_index()[name]
    return help_line(facts["subject"], facts["features"], facts["classes"], facts["nominal"])


def applied_citation(name: str) -> str:
    facts = applied_index()[name]
    licence = facts["licence"] + ("" if facts["licence"] == "unknown" else ", not confirmed")
    return f"{facts['creators']}. From {facts['carrier']}. Licence of the data: {licence}."


def load_applied(name: str) -> "imbbench.Dataset":
    from pyarrow.parquet import ParquetFile

    facts = applied_index()[name]
    with (_DATA / "applied" / f"{name}.parquet").open("rb") as file:
        # On tables this small, threads cost more than they save.
        frame = ParquetFile(file).read(use_threads=False).to_pandas(use_threads=False)
    return imbbench.Dataset.from_frame(
        frame,
        "target",
        name=name,
        positive=1,
        drop=facts.get("costs", ()),
        family=name,
        citation=applied_citation(name),
        notices=facts.get("defect", ()),
    )
