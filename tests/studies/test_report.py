import json
import re
import shutil
from importlib.metadata import version

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = '<script>document.title="run"</script> $x^$ <img src=x onerror=alert(1)>'
HOSTILE_DOMAIN = "$x^$<b>"


def test_the_sample_report_says_that_it_is_no_evidence(sample_study):
    page = (sample_study.results("base") / "report.html").read_text()
    assert page.index("no evidence") < page.index("Verdicts") < page.index("<img")


def test_the_report_names_its_libraries_and_keeps_the_courses_rule_for_its_data(sample_study):
    page = (sample_study.results("base") / "report.html").read_text()
    assert f"torch {version('torch')} and transformers {version('transformers')}." in page
    assert "course" not in re.sub(r'base64,[^"]*', "", page)
    assert set(sample_study.scores("base")["rule"]) == {"ours"}


def test_figures_follow_the_style_file_and_an_edit_to_it_trains_nothing(project):
    project.configure(seeds=1, run=["first"])
    project.run()
    style = "figure.figsize: 4, 3\naxes.prop_cycle: cycler(color=['123456'])\nsvg.fonttype: none"
    (project.folder / "conf/small/figures.mplstyle").write_text(style)
    assert project.run() == {"findings.plot-variants", "findings.report"}
    svg = (project.results() / "figures/variants-boxplot.svg").read_text()
    assert all(sign in svg for sign in ('width="288pt"', "#123456", ">first</text>"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_the_report_is_offline_fits_and_shows_markup_as_text(project):
    corpus = project.corpus({"records": HOSTILE_DOMAIN})
    for file in (corpus / "oodomain_val").iterdir():
        data = json.loads(file.read_text())
        for paragraph in (p for article in data["data"] for p in article["paragraphs"]):
            paragraph["context"] += " " + HOSTILE
            for question in paragraph["qas"]:
                question["question"] += HOSTILE
        file.write_text(json.dumps(data))
    project.run(
        "base",
        corpus={"path": str(corpus)},
        defaults={"learning_rate": 3e-3},
        seeds=2,
        run=["mixtures"],
    )

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for width in (1280, 375):
            page = browser.new_context(
                offline=True, viewport={"width": width, "height": 800}
            ).new_page()
            noise, requests = [], []
            page.on("console", noise.append)
            page.on("pageerror", noise.append)
            page.on("request", lambda request, seen=requests: seen.append(request.url))
            page.goto((project.results("base") / "report.html").as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")

            assert noise == []
            assert [url for url in requests if not url.startswith("data:")] == [page.url]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
            assert page.locator("script").count() == 0
            assert HOSTILE in page.inner_text("body")
    # Matplotlib writes each text that it drew into the SVG as a comment.
    assert (
        "<!-- $x^$&lt;b&gt; -->" in (project.results("base") / "figures/topic-map.svg").read_text()
    )
