"""A running review, and a person's hands on its page."""

import csv
import io
import json
import time
import zipfile
from contextlib import contextmanager

from servers import call, running

from robust_qa.locations import SHIPPED
from robust_qa.questions.steps import Prediction
from robust_qa.web.review.app import review_app
from robust_qa.web.review.background import Background
from robust_qa.web.review.labels import LabelFile
from robust_qa.web.review.worklist import Worklist

LEASES = SHIPPED / "examples/leases"


class Knowing:
    """A reader for tests of the page. It proposes those of a question's answers that it finds."""

    fields, predict = None, True

    def __init__(self, answers):
        self.answers = answers

    def answer_examples(self, examples, top_k=1):
        for example in examples:
            starts = {text: example.context.find(text) for text in self.answers[example.question]}
            found = [Prediction(t, at, at + len(t), 0.9) for t, at in starts.items() if at >= 0]
            yield found or [Prediction("", 0, 0, 0.9, "none")]


@contextmanager
def reviewing(source, labels, reader, learns=False):
    background = Background(
        Worklist(source, LabelFile(labels)), lambda: reader, bool(reader.fields)
    )
    background.can_learn = learns
    with background.running(), running(review_app(background)) as url:
        yield url


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def get(url):
    status, reply = call(url)
    assert status == 200, reply
    return reply


def opened(url, key=None):
    """The address of a document's cells. Without a key, those of the first that is undecided."""
    key = key or until(lambda: get(f"{url}/api/next")["key"])
    return f"{url}/api/documents/{key}/{get(f'{url}/api/documents/{key}')['version']}/cells"


def proposed(cells):
    until(lambda: all(cell["proposal"] for cell in get(cells)))
    return [[value["value"] for value in cell["proposal"]["values"]] for cell in get(cells)]


def type_in(cells, number, typed):
    values = call(f"{cells}/{number}/values", {"typed": typed})[1]
    assert (
        call(f"{cells}/{number}", {"label": {"values": values}, "replaces": None}, "PUT")[0] == 200
    )


def saved(path):
    """Each question's answers, cut from the passage by their offsets."""
    rows = map(json.loads, path.read_bytes().splitlines() if path.exists() else [])
    return {
        row["question"]: [
            row["context"][start : start + len(text)]
            for text, start in zip(*row["answers"].values(), strict=True)
        ]
        for row in rows
    }


def downloaded(url, folder):
    """The rows of each CSV file, which is also left in the folder."""
    until(lambda: not get(f"{url}/api/grid")["counts"]["waiting"])
    with zipfile.ZipFile(io.BytesIO(get(f"{url}/api/table.zip"))) as archive:
        archive.extractall(folder)
        texts = {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}
    return {name: list(csv.reader(io.StringIO(text))) for name, text in texts.items()}


def ready(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def look(page):
    """For as long as the page wants a person to have seen a field."""
    ready(page).wait_for_selector("#accept[aria-disabled=false]")
    page.wait_for_timeout(360)
    return page


def press(page, *keys):
    for key in keys:
        (look if key in ("Enter", "n", "s", "Delete", "Space") else ready)(page).keyboard.press(key)
    return question(page)


def retype(page, value):
    ready(page).keyboard.press("e")
    page.fill("[aria-label=Value]", value)
    page.keyboard.press("Enter")


def question(page):
    return ready(page).text_content("#fields > [aria-current=true] h2")


def values(page):
    return ready(page).locator("#fields > [aria-current=true] b").all_text_contents()


def highlighted(page, name="answer"):
    return ready(page).evaluate("name => [...CSS.highlights.get(name)].map(String)", name)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def edges_of(page, words):
    """Two points on the screen, just inside the ends of these words in the text."""
    box = ready(page).evaluate(
        """words => {
          const nodes = [...document.querySelectorAll("#text p")].map(p => p.firstChild);
          const node = nodes.find(node => node.data.includes(words)), range = new Range();
          range.setStart(node, node.data.indexOf(words));
          range.setEnd(node, node.data.indexOf(words) + words.length);
          return range.getBoundingClientRect().toJSON();
        }""",
        words,
    )
    height = box["top"] + box["height"] / 2
    return (box["left"] + 1, height), (box["right"] - 1, height)
