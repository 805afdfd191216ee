"""The answer in a terminal: its length, its order and its table."""

import re
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from imbbench import Result
from imbbench.cli.leaderboard import leaderboard_lines
from imbbench.cli.output import show
from imbbench.wording import Finding
from tests.results.records import make_record, make_result, registry
from tests.results.test_answer import scores
from tests.results.test_newcomers import among_stored


@pytest.fixture(autouse=True)
def no_files(monkeypatch):
    monkeypatch.setattr(Result, "save", lambda self, out: "imbbench-results/report.html")


@pytest.fixture
def printed(capsys, tmp_path):
    def run(result, **options):
        show(result, tmp_path, **options)
        return capsys.readouterr()

    return run


def height(text):
    """The lines that it takes at 100 columns."""
    return sum(max(1, -(-len(line) // 100)) for line in text.splitlines())


@pytest.mark.slow
def test_a_newcomer_against_the_field_takes_30_lines_and_250_words(run_main):
    data = ["haberman", "pima", "glass1", "yeast4", "ecoli1", "vehicle1", "wisconsin", "glass2"]
    done = run_main(
        "compare", *data, "-m", "naive-bayes:var_smoothing=0.01", "--against=field", "--jobs=0"
    )
    assert height(done.stderr + done.stdout) <= 30
    assert len((done.stderr + done.stdout).split()) <= 250
    assert max(map(len, done.stdout.splitlines())) <= 100
    assert re.search(r"^> +\d+  naive-bayes:var", done.stdout, re.MULTILINE)
    assert "The report has all 43." in done.stdout
    assert "By average precision" in done.stdout


@pytest.mark.parametrize("metric", ["gmean", "cost:fn=5:fp=1"])
def test_one_table_takes_25_lines_however_many_methods(metric, run_main, blobs, tmp_path):
    X, y = blobs(240, 60, gap=1.5)
    pd.DataFrame(X).add_prefix("x").assign(id=range(300), y=y).to_csv(
        tmp_path / "t.csv", index=False
    )
    methods = [f"-mnaive-bayes:var_smoothing={step}" for step in range(1, 16)]
    options = "--target=y", "--folds=2", "--jobs=0", f"--metric={metric}"
    done = run_main("compare", "t.csv", *methods, *options)
    assert height(done.stderr + done.stdout) <= 25
    assert done.stderr.startswith("t: 300 rows and ")
    assert re.search(r"(?s)Use naive.*caught \d+ of 60.*method.*imbbench fit.*Report", done.stdout)


def test_each_row_has_the_verdict_of_the_standings(printed):
    result = among_stored()
    rows = [line for line in printed(result).out.splitlines() if re.match(r"[> ] +\d+  ", line)]
    for line, row in zip(rows, result.standings().itertuples(), strict=True):
        assert line.lstrip("> ").split()[:2] == [str(row.place), row.method]
        if row.method != "mine":
            ends = f"{row.lead:z.3f} ({row.lead_low:z.3f} to {row.lead_high:z.3f})"
            assert " ".join(line.split()).endswith(
                f"{ends} {row.wins}-0-{row.losses} {row.outcome}"
            )


def test_a_row_says_why_it_is_ruled_out(printed):
    table = scores(0.9, 0.87)
    result, behind = Result.from_scores(table), (table["m1"] < table["m0"]).sum()
    _, best, worst = printed(result).out.splitlines()[:3]
    assert best.endswith("best")
    assert worst.endswith(f"behind m0 on {behind} of 12")
    _, best, worst = printed(result.view(control="m1")).out.splitlines()[:3]
    assert (best.split()[-1], worst.split()[-1]) == ("better", "control")


def test_a_contender_below_a_method_that_is_ruled_out_says_why(printed, tmp_path):
    erratic = [0.99] * 3 + [0.7] * 7
    result = Result.from_scores(pd.DataFrame({"best": 0.8, "steady": 0.79, "erratic": erratic}))
    lines = printed(result).out.splitlines()
    assert re.search(r"steady .* worse: behind \w+ on 10 of 10", lines[2])
    assert re.search(r"erratic .* not ruled out: ahead of best on 3 of 10", lines[3])
    assert "steadily behind" in lines[4]
    assert "ahead of best on 3 of 10" in result.write(tmp_path / "leaderboard.md").read_text()


def test_three_leaders_are_shown_however_much_else_is_said():
    lines = leaderboard_lines(make_result(1, 5), width=100, height=0)
    assert sum("method-" in line for line in lines) == 3


def test_a_verdict_wraps_before_a_name_is_broken(quick, blobs):
    methods = ["majority", "smote-tomek+balanced+logistic"]
    lines = leaderboard_lines(quick(blobs(gap=3), methods, ["gmean", "f1"]), width=75, height=20)
    assert max(map(len, lines)) <= 75
    assert lines[1].split()[1] == methods[1]
    assert lines[2].endswith("worse than")


def test_a_column_has_one_number_of_decimals(printed):
    table = pd.DataFrame({"a": np.full(6, 0.075), "b": np.full(6, -0.000498)})
    assert re.search(r"a +1.0 +0.075 .*\n.*b +2.0 +0.000 ", printed(Result.from_scores(table)).out)


@pytest.mark.parametrize("terminal", [True, False])
def test_a_name_longer_than_the_line_is_printed_whole(terminal, printed, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("COLUMNS", "30")
    names = ["x" * 200, ":smile: [bold]"]
    table = printed(make_result(2, names)).out.partition("\n\n")[0]
    first_column = "".join(line[4:].strip().split("  ")[0] for line in table.splitlines())
    assert all(name in first_column for name in names)


def test_notices_about_the_catalogue_are_one_line_and_the_users_own_stay(printed):
    record = make_record(4, 1)
    trials = [
        replace(t, dataset=replace(t.dataset, notices=[f"Oddity {n}."], citation="KEEL" * (n > 0)))
        for n, t in enumerate(record.trials)
    ]
    result = Result(replace(record, predictions=trials), registry())
    assert printed(result).err.splitlines() == [
        "Notice: set-0: Oddity 0.",
        "Notice: The report has 3 notices about catalogue datasets.",
    ]
    assert "Oddity" not in printed(result, announced=["set-0"]).err
    assert len(result.notices()) == 4


@pytest.mark.parametrize(
    ("datasets", "citation", "place"),
    [(1, "KEEL", "alarm"), (2, "", "alarm"), (2, "KEEL", "notice")],
)
def test_a_telling_column_is_an_alarm_unless_in_one_of_several_catalogue_sets(
    datasets, citation, place
):
    record, note = make_record(datasets, 1), Finding("reveals-target", columns=["x"])
    trials = [
        replace(t, dataset=replace(t.dataset, notices=[note], citation=citation))
        for t in record.trials
    ]
    found = Result(replace(record, predictions=trials), registry()).findings()
    assert [one.place for one in found if one.code == note.code] == [place]


def test_each_question_that_was_asked_is_answered_on_top(quick, blobs, printed):
    asked = {"challenge": "smote+logistic", "vary": "noise=0,0.2"}
    result = quick(blobs(gap=2), "{none,smote}+logistic", **asked)
    found = {
        one.fields["section"]: one.text for one in result.findings() if one.place == "question"
    }
    assert found["challenge"].startswith("Threshold check: smote+logistic ")
    assert found["factors"].startswith("By resampler, ")
    assert re.match("With label noise from 0 to 0.2, .*; the best resampler ", found["sweeps"])
    words = " ".join(printed(result).out.split())
    assert all(text in words for text in found.values())
