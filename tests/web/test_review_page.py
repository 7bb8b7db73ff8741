import errno
import json
import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from printing import print_pdf
from reviews import (
    Knowing,
    drag,
    edges_of,
    highlighted,
    look,
    press,
    question,
    ready,
    retype,
    reviewing,
    saved,
    values,
)

from robust_qa.task.examples import Example
from robust_qa.web.review.sources import from_file, from_passages

MARKUP = "<img src=x onerror=alert(1)>"
TEXT = f"🚢🚢 Log\r\n\r\nNora Quist opened the vault 🔑 on Friday.\r\n{MARKUP}"
WHO, WHEN = "Who opened the vault?", "When was the vault opened?"
ANSWERS = {WHO: ["Nora Quist"], WHEN: ["Friday"]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.jsonl"


@pytest.fixture
def url(path):
    passages = [Example(asked, asked, TEXT, title=MARKUP) for asked in ANSWERS]
    with reviewing(from_passages(passages), path, Knowing(ANSWERS)) as url:
        yield url


@pytest.fixture
def pdf_page(tmp_path, path, visit):
    (folder := tmp_path / "logs").mkdir()
    last = ["Nora Quist opened the vault on Friday.", "Ann O'Nei1 helped her."]
    print_pdf(
        folder / "log.pdf", ["It rained all week."], ["The rain ended."], ["It was dry."], last
    )
    (folder / "damaged.pdf").write_bytes(b"%PDF-1.4")
    (questions := folder / "questions.txt").write_text("\n".join(ANSWERS))
    with reviewing(from_file(questions, [folder], path, {}), path, Knowing(ANSWERS)) as url:
        page = look(visit(url))
        page.wait_for_selector("#boxes .answer")
        yield page


@contextmanager
def full_disk(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        yield


def test_accept_correct_not_here_skip_and_undo(url, path, visit):
    page = look(visit(url))
    first = question(page)
    assert highlighted(page) == ANSWERS[first]
    assert (page.text_content("#text"), page.text_content("#name")) == (TEXT, MARKUP)

    second = press(page, "s")
    assert second != first and not path.exists()
    assert press(page, "Enter") == first
    assert saved(path) == {second: ANSWERS[second]}
    assert page.inner_text("#progress") == "1 of 2 labelled"

    press(page, "n")
    assert saved(path)[first] == []
    page.reload()
    assert ready(page).inner_text("#verdict") == "Every question has a label"
    assert f"adapt {path}" in page.inner_text("#adapt")
    assert page.inner_text("#score") == "1 of the last 2 proposals were right"

    assert press(page, "u") == first and first not in saved(path)
    drag(page, *edges_of(page, "ult 🔑 on Fri"))
    press(page, "Enter")
    assert saved(path) == {second: ANSWERS[second], first: ["vault 🔑 on Friday"]}

    page.click("td button:text('vault')")
    press(page, "Enter")
    assert page.is_visible("#grid")
    assert press(page, "g", "ArrowRight") == second
    press(page, "Delete")
    assert list(saved(path)) == [first]


@pytest.mark.parametrize("by_key", [True, False])
def test_a_double_press_accepts_one_field(pdf_page, path, by_key):
    if by_key:
        pdf_page.evaluate(
            """async () => {
              const enter = () => new KeyboardEvent("keydown", { key: "Enter", bubbles: true });
              const [first, second] = [enter(), enter()];
              document.body.dispatchEvent(first);
              while (document.body.ariaBusy === "true") await new Promise((go) => setTimeout(go));
              Object.defineProperty(second, "timeStamp", { value: first.timeStamp + 300 });
              document.body.dispatchEvent(second);
            }"""
        )
    else:
        pdf_page.dblclick("#accept", delay=200)
    assert question(pdf_page) == WHEN and list(saved(path)) == [WHO]


def test_only_a_drag_or_a_double_click_selects(pdf_page, path):
    page = pdf_page
    assert page.input_value("#page") == "4"
    sheet, mark = (page.locator(part).bounding_box() for part in ("#sheet img", "#boxes .answer"))
    point = sheet["width"] / 600  # the line starts at 40 points, and a letter takes 6
    assert (mark["x"] - sheet["x"]) / point == pytest.approx(40, abs=1)
    assert mark["width"] / point == pytest.approx(60, abs=1)
    assert mark["y"] < sheet["y"] + 77 * point < mark["y"] + mark["height"]

    def letter(number, lower=4):
        return mark["x"] + 6 * number * point, mark["y"] + lower

    page.mouse.click(*letter(24))
    page.mouse.dblclick(*letter(24, lower=200))
    drag(page, letter(10, lower=200), letter(20, lower=210))
    page.evaluate("find('rained')")  # as the browser's own search leaves its match selected
    press(page, "Control+f")
    page.keyboard.type("vault")
    press(page, "Escape")
    assert values(page) == ["Nora Quist"]

    page.mouse.dblclick(*letter(24))
    assert values(page) == ["vault"]
    drag(page, letter(19), letter(24))
    press(page, "Enter")
    assert saved(path) == {WHO: ["the vault"]}


def test_a_field_takes_several_values_by_keyboard_and_a_garbled_one_is_typed(pdf_page, path):
    page = pdf_page
    press(page, "a", "/")
    page.keyboard.type("ann")
    press(page, "Tab", "Shift+ArrowRight")
    assert values(page) == ["Nora Quist", "Ann O'Nei1"]
    retype(page, "Ann O'Neil")
    press(page, "Enter")
    assert saved(path) == {WHO: ["Nora Quist", "Ann O'Nei1"]}
    assert json.loads(path.read_text())["values"] == ["Nora Quist", "Ann O'Neil"]

    press(page, "g")
    expect(page.locator("td")).to_have_text(["Nora Quist; Ann O'Neil", "Friday"])
    assert page.locator("td").evaluate_all("all => all.map(td => td.className)") == [
        "decided",
        "doubtful",
    ]
    expect(page.locator("#failures li")).to_contain_text(["damaged.pdf"])
    page.keyboard.press("ArrowLeft")
    ready(page).wait_for_timeout(360)
    page.keyboard.press("Delete")
    assert question(page) == WHO and saved(path) == {}


def test_search_pages_and_zoom_move_both_panes_on_any_keyboard(pdf_page):
    page = pdf_page
    press(page, "/")
    page.keyboard.type("RAIN")
    page.keyboard.press("Enter")
    assert (page.input_value("#page"), highlighted(page, "hits")) == ("2", ["rain", "rain"])
    page.wait_for_selector("#boxes .hit")
    press(page, "Escape", "p")
    page.keyboard.type("1\n")
    assert page.input_value("#page") == "1"

    german = {"key": "]", "code": "Digit9", "ctrlKey": True, "altKey": True}
    page.evaluate(
        "keys => keys.map(key => document.body.dispatchEvent(new KeyboardEvent('keydown', key)))",
        [key | {"bubbles": True} for key in (german, german, {"key": "ש", "code": "KeyA"})],
    )
    assert ready(page).input_value("#page") == "3"
    assert page.inner_text("#fields .empty") == "Select or type another value"
    width = page.locator("#sheet").bounding_box()["width"]
    press(page, "+", "+")
    assert page.locator("#sheet").bounding_box()["width"] == pytest.approx(1.5 * width, rel=0.05)


def test_a_drag_takes_whole_words_and_no_more(path, visit):
    words = {".5 years": "2.5 years", "50.5": "$1,250.50", "15/": "03/15/2021", "Nei": "O'Neil"}
    words |= {"Ann": "Ann", "ភ្នំពេញ": "ភ្នំពេញ"}
    text = "For 2.5 years\n$1,250.50 on 03/15/2021\nO'Neil, Ann's aunt\nខ្ញុំនៅភ្នំពេញហើយ\n"
    text += "Acme היא חברה גדולה\n" + "More.\n" * 80
    with reviewing(from_passages([Example("1", "?", text)]), path, Knowing({"?": ["For"]})) as url:
        page = look(visit(url))
        for dragged, taken in words.items():
            drag(page, *edges_of(page, dragged))
            assert values(page) == [taken]
        start, (_, height) = edges_of(page, "aunt")
        drag(page, start, (1278, height))
        assert values(page) == ["aunt"]
        assert page.locator("#text [dir=rtl]").all_text_contents() == ["Acme היא חברה גדולה\n"]


def test_a_second_tab_cannot_overwrite_a_label_that_it_has_not_seen(url, path, visit):
    one, other = look(visit(url)), look(visit(url, other_browser=True))
    first = question(one)
    press(one, "Enter")
    assert press(other, "n") == first
    assert "Another tab" in other.inner_text("#notice")
    assert (other.inner_text(".heading span"), saved(path)) == ("Saved", {first: ANSWERS[first]})
    press(other, "n")
    assert saved(path) == {first: []}


def test_enter_on_a_label_that_was_changed_elsewhere_shows_the_new_one(pdf_page, path, visit):
    press(pdf_page, "Enter", "ArrowUp")
    tab, elsewhere = visit(pdf_page.url), visit(pdf_page.url, other_browser=True)
    press(tab, "ArrowUp")
    press(elsewhere, "ArrowUp", "n")
    assert press(pdf_page, "Enter") == WHO and values(pdf_page) == []
    assert "Another tab" in pdf_page.inner_text("#notice") and saved(path) == {WHO: []}

    retype(pdf_page, "Ann")
    press(pdf_page, "Enter")
    expect(tab.locator("#fields > [aria-current=true] b")).to_have_text("Ann")


def test_no_way_out_of_a_document_loses_a_correction(pdf_page, path):
    page, asked = pdf_page, []
    press(page, "g", "g")
    retype(page, "Ann")
    for keys in (["ArrowDown", "Enter"], ["ArrowDown", "Enter"], ["g"]):
        assert press(page, *keys) == WHO and values(page) == ["Ann"] and page.is_hidden("#grid")
    assert "Press Enter to save your change" in page.inner_text("#notice")
    press(page, "ArrowDown")
    page.go_back()
    expect(page.locator("#notice")).to_contain_text("Press Enter to save your change")
    assert press(page, "ArrowRight") == WHO and values(page) == ["Ann"]
    press(page, "Escape")
    assert values(page) == ["Nora Quist"]
    assert press(page, "u") == WHO and values(page) == ["Ann"] and list(saved(path)) == [WHEN]

    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.evaluate("location.reload()")
    press(page, "Enter")
    assert asked == ["beforeunload"] and saved(path)[WHO] == ["Ann"]


def test_a_double_click_on_another_card_only_opens_it(tmp_path, path, visit):
    answers = {"A?": ["x"], "B?": [f"Name {n}" for n in "abc"], "C?": ["x"]}
    (file := tmp_path / "a.txt").write_text("x, Name a, Name b, Name c")
    (questions := tmp_path / "questions.txt").write_text("\n".join(answers))
    with reviewing(from_file(questions, [file], path, {}), path, Knowing(answers)) as url:
        page = look(visit(url))
        expect(page.locator("#fields b")).to_have_count(3)
        press(page, "ArrowDown")
        box = page.locator("button:has-text('Name b')").bounding_box()
        press(page, "ArrowUp")
        page.mouse.move(box["x"] + 30, box["y"] + 10)  # where that button will be
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            assert question(page) == "B?"
        assert values(page) == ["Name a"]
        page.mouse.click(box["x"] + 30, box["y"] + 10)
        assert values(page) == ["Name b"]


@pytest.mark.parametrize("typed", ["Nils Berg", "nora", "sun", "12 gates", "anna", "undo"])
def test_typing_without_e_sets_off_no_key(pdf_page, path, typed):
    pdf_page.evaluate(
        """letters => [...letters].forEach(key => document.body.dispatchEvent(new KeyboardEvent(
            "keydown", { key, shiftKey: key !== key.toLowerCase(), bubbles: true })))""",
        typed[:2],
    )
    ready(pdf_page).keyboard.type(typed[2:] + "\n")
    assert (question(pdf_page), values(pdf_page)) == (WHO, [typed]) and not path.exists()


def test_a_button_acts_at_once_on_what_is_in_the_typing_box(pdf_page, path):
    page = pdf_page
    press(page, "e")
    page.keyboard.type("2023-02-30")
    look(page).click("#accept")
    assert "there is no 2023-02-30" in ready(page).inner_text("#notice") and not path.exists()
    page.fill("[aria-label=Value]", "Ann")
    look(page).click("#accept")
    assert question(page) == WHEN and saved(path) == {WHO: ["Ann"]}
    press(page, "e")
    page.click("[data-action=help]")
    expect(page.locator("#help")).to_be_visible()


def test_a_selection_parts_no_character_and_a_search_takes_any_apostrophe(path, visit):
    family, word = "👩🏽\u200d🚒", "می\u200cخواهم"
    text = f"The Party’s cafe\u0301 {family} burnt.\nSay {word} now."
    with reviewing(from_passages([Example("1", "?", text)]), path, Knowing({"?": ["The"]})) as url:
        page = look(visit(url))
        for searched, taken in [
            ("party's café", "Party’s cafe\u0301"),
            ("👩", family),
            ("خوا", word),
        ]:
            press(page, "/")
            page.keyboard.insert_text(searched)
            press(page, "Tab")
            assert values(page) == [taken]


def test_the_grid_keeps_its_place_and_back_stays_on_the_page(path, visit):
    asked = {f"Question {n}?": ["Nora Quist"] for n in range(60)}
    source = from_passages([Example(own, own, TEXT) for own in asked])
    with reviewing(source, path, Knowing(asked)) as url:
        page = ready(visit(f"{url}/#table"))
        cell = page.locator("td button").nth(50)
        cell.scroll_into_view_if_needed()
        page.evaluate("document.getElementById('table-pane').scrollTop = 1150")
        place = cell.bounding_box()["y"]
        cell.click()
        press(page, "Enter")
        expect(cell).to_be_focused()
        assert cell.bounding_box()["y"] == place and len(saved(path)) == 1
        page.go_back()
        expect(page.locator("#document")).to_be_visible()


def test_a_mended_file_joins_the_review(pdf_page, path):
    press(pdf_page, "g")
    expect(pdf_page.locator("#failures li")).to_have_count(1)
    print_pdf(path.with_name("logs") / "damaged.pdf", ["Nora Quist came on Friday."])
    expect(pdf_page.locator("td")).to_have_text(["Nora Quist", "Friday"] * 2, timeout=20_000)
    assert pdf_page.is_hidden("#failures")


def test_what_the_disk_refuses_can_be_tried_again(pdf_page, path, monkeypatch):
    page = pdf_page
    press(page, "Enter")
    with full_disk(monkeypatch):
        assert press(page, "n") == WHEN
    assert "Not saved: No space left" in page.inner_text("#notice")
    assert list(saved(path)) == [WHO]
    press(page, "Enter")
    with full_disk(monkeypatch):
        press(page, "u")
    assert saved(path) == ANSWERS
    assert press(page, "u") == WHEN and list(saved(path)) == [WHO]
