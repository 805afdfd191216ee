"""The pages in a real browser, opened from a file."""

from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from imbbench import Result

# Every pair of texts in a figure that overlap, and every text that leaves its figure.
MISPLACED = """() => [...document.querySelectorAll("svg")].filter((svg) => svg.checkVisibility())
  .flatMap((svg) => {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")]
      .map((text) => [text.textContent, text.getBoundingClientRect()]);
    return texts.flatMap(([text, a], i) => [
      ...(a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1
        || a.bottom > frame.bottom + 1 || a.right > innerWidth ? [`${text} is cut off`] : []),
      ...texts.slice(0, i).filter(([, b]) => a.left < b.right - 1 && b.left < a.right - 1
        && a.top < b.bottom - 3 && b.top < a.bottom - 3).map(([other]) => `${text} on ${other}`),
    ]);
  })"""


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result or a page. On leaving, it must have fetched nothing and raised nothing."""

    @contextmanager
    def open_page(source, width=1280):
        path = source.write(tmp_path / "report.html") if isinstance(source, Result) else source
        page = browser.new_page(viewport={"width": width, "height": 900})
        requests, trouble = [], []
        page.on("request", lambda request: requests.append(request.url))
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda happening: trouble.append(happening))
        page.goto(path.as_uri())
        yield page
        page.close()
        assert requests == [path.as_uri()]
        assert trouble == []

    return open_page


def table(page, name):
    return page.locator(f".table[data-name={name}]:visible")


def names(figure):
    return figure.locator("tbody th").all_text_contents()


def test_the_metric_switches_the_verdict_and_the_tables(opened, make_result):
    result = make_result(12, 7)
    other = result.view("fpr")
    assert list(other.leaderboard()["method"]) != list(result.leaderboard()["method"])
    with opened(result) as page:
        for view in result, other, result:
            page.get_by_label("Metric").select_option(label=view.metric)
            assert page.locator(".verdict:visible p").all_text_contents() == view.verdict()
            assert names(table(page, "leaderboard")) == list(view.leaderboard()["method"])
            assert page.locator(".paste:visible").text_content() == view.methods_paragraph()


def test_a_table_sorts_by_value_and_keeps_failures_last(opened):
    scores = pd.DataFrame({"a": [10, np.nan, 9, -2], "b": 1.0}, index=["d10", "d1", "d9", "d2"])
    with opened(Result.from_scores(scores)) as page:
        figure = table(page, "scores")
        figure.locator("thead").get_by_text("a", exact=True).click()
        assert names(figure) == ["d2", "d9", "d10", "d1"]
        figure.locator("thead").get_by_text("a", exact=True).click()
        assert names(figure) == ["d10", "d9", "d2", "d1"]
        figure.get_by_role("button", name="Dataset").click()
        assert names(figure) == ["d1", "d2", "d9", "d10"]


def test_a_dataset_is_chosen_and_a_curve_highlighted(opened, make_result):
    with opened(make_result(2, 7)) as page:
        page.locator("[data-choose=dataset]").select_option(label="set1")
        assert page.locator("[data-name$=-roc]:visible").get_attribute("data-name") == "set1-roc"
        page.locator("#highlight").select_option("method6")
        assert page.locator("[data-name=set1-roc] .picked").text_content() == "method6"


def test_what_the_page_saves_is_what_write_writes(opened, make_result, tmp_path):
    result = make_result(8, 3)

    def saved(figure, button):
        with page.expect_download() as download:
            figure.get_by_role("button", name=button).click()
        ours = result.write(tmp_path / download.value.suggested_filename)
        return [path.read_text(encoding="utf-8") for path in (download.value.path(), ours)]

    with opened(result) as page:
        for button in "LaTeX", "Markdown":
            from_page, written = saved(table(page, "pairwise"), button)
            assert from_page == written
        svgs = saved(page.locator("[data-name=critical-difference]:visible"), "SVG")
        assert ElementTree.canonicalize(svgs[0]) == ElementTree.canonicalize(svgs[1])
        from_page, _ = saved(table(page, "scores"), "CSV")
        first = result.scores().query("dataset == 'set0'")["gmean"].max()
        assert f"{first:.15g}" in from_page.splitlines()[1].split(",")


def test_the_pdf_button_prints_one_figure_on_one_page(opened, make_result):
    with opened(make_result(8, 3)) as page:
        page.evaluate("() => { window.print = () => {} }")
        page.locator("[data-name=critical-difference]:visible [data-print]").click()
        assert b"/Count 1\n" in page.pdf(prefer_css_page_size=True)
        assert page.locator("body > svg").count() == 0


def test_names_stay_text(opened, make_result, awkward_names):
    result = make_result(awkward_names, awkward_names, classes=awkward_names[1::-1])
    with opened(result) as page:
        assert sorted(names(table(page, "leaderboard"))) == sorted(awkward_names)
        assert names(table(page, "scores")) == awkward_names
        headings = table(page, "scores").locator("thead th").all_text_contents()
        drawn = page.locator("[data-name=critical-difference]:visible text").all_text_contents()
        assert set(awkward_names) <= set(headings) & set(drawn)
        assert page.locator("script").count() == 1


@pytest.mark.parametrize("width", [1280, 360])
def test_nothing_overlaps_or_leaves_the_page(opened, make_result, width):
    long = ["select:k=50+smote:k_neighbors=3+f1:w=0.7+svm:C=0.1,1,10:kernel=rbf", "W" * 60]
    methods = [*long, *(f"smote-enn+forest{i}" for i in range(22)), "n8+" * 20]
    many = make_result([long[1], "n8" * 30, *"abc"], methods, ["gmean"], correction="nemenyi")
    for result in many, make_result(1, methods[:4], ["cost:fn=1000:fp=50"]):
        with opened(result, width) as page:
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.evaluate(MISPLACED) == []
            page.add_style_tag(content="svg text { font-family: 'DejaVu Sans' }")
            assert page.evaluate(MISPLACED) == []


def test_the_profile_page(opened, run_main, tmp_path, awkward_names):
    rng = np.random.default_rng(0)
    rare = np.arange(60) < 12
    frame = pd.DataFrame({"x": rng.normal(size=60) + 30 * rare, "z": rng.choice(["u", "v"], 60)})
    frame.assign(y=np.where(rare, awkward_names[0], "no")).to_csv(
        tmp_path / "=1+1.csv", index=False
    )
    assert run_main("profile", "=1+1.csv", "--target", "y").returncode == 0
    with opened(tmp_path / "imbbench-profile" / "profile.html", 360) as page:
        assert awkward_names[0] in table(page, "profile").locator("td").all_text_contents()
        assert "majority (48)" in page.locator("svg text").all_text_contents()
        assert page.evaluate(MISPLACED) == []
