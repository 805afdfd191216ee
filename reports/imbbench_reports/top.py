"""The top screen of a page: the answer in a few sentences and large figures."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from imbbench import Finding
from imbbench.text import counted, number, percent
from imbbench_reports import panels
from imbbench_reports.view import View

# A top screen has at most 80 words of prose, with those of a heading or a figure's caption.
_WORDS_TO_DECIDE, _WORDS_TO_REPORT = 74, 70
_MOST_TILES = 4
_ALWAYS_ON_TOP = ("alarm", "headline", "question")
_PLACES = (*_ALWAYS_ON_TOP, "lead", "warning", "choice", "command", "notice")
# These answer a flag, as a question does.
_ASKED = ("holdout", "limits", "limits-kept")
# These details say what could go wrong for someone who acts on a decision page.
_RISKS = ("cost-range", "errors", "implied-price")


class Tile(NamedTuple):
    """A large figure. ``share`` fills a bar beneath it."""

    name: str
    value: str
    below: str = ""
    share: float | None = None
    style: str = ""


@dataclass(frozen=True)
class Sentences:
    """A view's findings by place: those of the ``top`` screen, and those ``below`` it."""

    top: dict[str, list[Finding]]
    below: dict[str, list[Finding]]


def sentences(view: View, section_ids: Collection[str]) -> Sentences:
    """Fill the top screen, the weightiest finding first. One with no place here is a detail."""
    places: dict[str, list[Finding]] = defaultdict(list)
    for finding in (findings := view.result.findings()):
        place = finding.place if finding.place in (*_PLACES, *section_ids) else "detail"
        if view.deciding and finding.code in _RISKS:
            place = "risk"
        if finding.code in _ASKED:
            place = "question"
        # The counts are large figures, and a report's leaderboard is part of its top screen.
        if finding.place == "counts" or (place == "leaderboard" and not view.deciding):
            place = "detail"
        places[place].append(finding)
    top = defaultdict(list, {place: places.pop(place, []) for place in _ALWAYS_ON_TOP})
    # One alarm says that the answer is void. Any others lead the warnings.
    places["warning"][:0], top["alarm"] = top["alarm"][1:], top["alarm"][:1]
    # Each kind of question has a sentence on top. Its others follow if there is room.
    asked = {finding.code: finding for finding in reversed(top["question"])}.values()
    places["question"] = [finding for finding in top["question"] if finding not in asked]
    top["question"] = [finding for finding in top["question"] if finding in asked]
    words = sum(len(finding.text.split()) for own in top.values() for finding in own)
    # Someone who is about to act needs the warnings and the risks more than a second reason.
    first, most = (1, _WORDS_TO_DECIDE) if view.deciding else (None, _WORDS_TO_REPORT)
    order = ["warning", "lead", "risk"] if view.deciding else ["lead", "warning"]
    waiting = [
        (place, finding)
        for place in ("question", *order, "choice")
        for finding in places[place][: first if place == "lead" else None]
    ]
    for place, finding in [*waiting, *(("lead", one) for one in places["lead"][1:] if first)]:
        if words + (length := len(finding.text.split())) <= most:
            words += length
            top[place].append(finding)
            places[place].remove(finding)
    top["question"].sort(key=findings.index)
    return Sentences(top, places)


def _amount(value: float) -> str:
    """Write a total as the sliders do."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def tiles(view: View) -> list[Tile]:
    """Return the counts of the method to use, or else where the subject stands."""
    if view.deciding:
        figures = _recalls if view.several_classes else _counts
        return figures(view) if view.result.answer.method else []
    return _standing(view) if view.controlled else []


def _recalls(view: View) -> list[Tile]:
    """Return how many rows are found of each of several classes, the worst served first."""
    own = (row for row in view.rows("per_class") if row["method"] == view.result.answer.method)
    worst = sorted((row for row in own if row["rows"]), key=itemgetter("recall"))[:_MOST_TILES]
    return [
        Tile(f"Found '{r['class']}'", _amount(r["found"]), f"of {_amount(r['rows'])}", r["recall"])
        for r in worst
    ]


def _counts(view: View) -> list[Tile]:
    row = next(row for row in view.rows("counts") if row["method"] == view.result.answer.method)
    rows, positives, target = row["rows"], row["positives"], view.datasets[0]["target"]
    sought = f"where {target} is '{row['positive']}'"
    wholes = {
        "flagged": (rows, f"of {_amount(rows)} rows", ""),
        "caught": (positives, f"of the {_amount(positives)} {sought}", "good"),
        "missed": (positives, f"of those {_amount(positives)}", "bad"),
        "false_alarms": (row["flagged"] or 1, f"of the {_amount(row['flagged'])} flagged", "bad"),
    }
    return [
        Tile(key.replace("_", " ").capitalize(), _amount(row[key]), words, row[key] / whole, style)
        for key, (whole, words, style) in wholes.items()
    ]


def costs(view: View) -> list[Tile]:
    """Return the saving of the method to use, then its cost and the cost with no model."""
    decision, method = view.result.decision, view.result.answer.method
    if not (view.deciding and decision and method):
        return []
    row = next(row for row in view.rows("counts") if row["method"] == method)
    cost, without, saving = row["cost"], row["trivial_cost"], row["savings"]
    # A gain is a cost below 0, which a bar cannot show.
    widest = max(cost, without) if min(cost, without) >= 0 else math.nan
    shares = [own / widest if widest > 0 else None for own in (cost, without)]
    below = "in the units of your costs"
    if widest > 0 and saving > 0:
        below += f", or {percent(round(saving / without, 2))}"
    return [
        Tile("Saves" if saving >= 0 else "Costs more by", _amount(abs(saving)), below),
        Tile(f"Cost with {method}", _amount(cost), share=shares[0], style="ours"),
        Tile(f"Cost with no model ({decision.cheapest_rule})", _amount(without), share=shares[1]),
    ]


def _standing(view: View) -> list[Tile]:
    """Return figures that weak rivals cannot improve: the place, the score and the gap."""
    rows = view.rows("standings")
    if not (rivals := [row for row in rows if row["outcome"]]):
        return []
    own = next(row for row in rows if row["method"] == view.subject)
    place = f"Place of {view.subject}" if len(view.mine) > 1 else "Place"
    found = [Tile(place, str(own["place"]), f"of {len(rows)}", style="mine")]
    if not math.isnan(own["score"]):
        name = "Its mean score" if view.across else "Its score"
        found.append(Tile(name, number(own["score"]), view.spoken))
    strongest = next((row for row in rivals if row["method"] in view.stored), rivals[0])
    side = "Behind" if strongest["lead"] > 0 else "Ahead of"
    gap, rival = number(abs(strongest["lead"])), strongest["method"]
    return [*found, Tile(f"{side} the strongest rival", gap, rival)]


def troubles(view: View) -> list[str]:
    """Count the notices and the failures that are this run's own."""
    notices = (panels.notices(view) or {"own": []})["own"]
    failures = [row for row in view.rows("failures") if row["method"] not in view.stored]
    found = {"notice": notices, "failure": failures}
    return [counted(len(some), noun) for noun, some in found.items() if some]


def facts(view: View) -> list[str]:
    """Return what was compared and how, in a few words each."""
    first, found = view.datasets[0], []
    if "classes" not in first:
        return ["From a table of scores"]
    if not view.across:
        found += [counted(first["rows"], "row")]
    folds = {own["folds"] for own in view.datasets}
    if view.single_split:
        found.append("one train and test split")
    else:
        found.append(f"up to {max(folds)} folds" if len(folds) > 1 else f"{max(folds)} folds")
    if first["repeats"] > 1:
        found.append(f"{first['repeats']} repeats")
    if view.deciding and view.result.decision:
        found.append(view.result.metric_words.partition(", when ")[2] or "each row's own costs")
    elif view.across and view.pairs:
        found.append(view.test_in_words)
    if view.prevalence:
        found.append(f"corrected to {view.prevalence}")
    return found
