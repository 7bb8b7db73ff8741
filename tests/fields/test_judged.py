import random

import pytest
from registers import fill, learn, lease

from robust_qa.fields import ways
from robust_qa.fields.storage import stored

PETS, NO_PETS = "The tenant may keep pets in the flat.", "The tenant may not keep pets in the flat."


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr(ways, "downloaded_embedder", lambda: pytest.fail("it was downloaded"))


def pets(yes="Yes", no="No", heading="Pets"):
    return {lease(n, *[PETS] * (n % 2)): {heading: yes if n % 2 else no} for n in range(16)}


@pytest.mark.parametrize(
    "yes, no",
    [("Yes", "No"), ("x", ""), ("TRUE", "FALSE"), ("ja", "nein"), ("1", "0"), ("tak", "nie")],
)
def test_yes_and_no_come_in_the_tables_spelling_with_their_sentence(yes, no, offline):
    fitted = learn(pets(yes, no), without=())
    cell = fill(fitted, lease(99, PETS))["Pets"]
    assert (cell.text, cell.values[0].text, cell.check) == (yes, PETS, False)
    assert [value.value for value, _ in cell.choices] == [yes, no]
    assert sum(chance for _, chance in cell.choices) == pytest.approx(1, abs=0.05)
    assert fill(fitted, lease(98))["Pets"].text == no
    assert "shared.embedder" not in stored(fitted.fields)[1]


def test_a_no_that_rests_on_silence_has_no_evidence():
    (value,) = fill(learn(pets()), lease(98))["Pets"].values
    assert (value.value, value.text) == ("No", "")


def test_several_spellings_of_yes_are_one_answer():
    rows = pets() | {lease(20, PETS): {"Pets": "y"}, lease(21): {"Pets": "NO"}}
    assert sorted(learn(rows).fields.columns["Pets"].answers) == ["No", "Yes"]


def test_a_denial_is_no_and_is_its_evidence():
    rows = {lease(n, [NO_PETS, PETS][n % 2]): {"Pets": ["No", "Yes"][n % 2]} for n in range(16)}
    fitted = learn(rows)
    cell = fill(fitted, lease(99, NO_PETS))["Pets"]
    assert (cell.text, cell.values[0].text) == ("No", NO_PETS)
    assert fill(fitted, lease(99, PETS))["Pets"].text == "Yes"


@pytest.mark.parametrize(
    "yes, no",
    [
        ("{}: ☒ Yes ☐ No", "{}: ☐ Yes ☒ No"),
        ("{}? Yes ☒ No ☐", "{}? Yes ☐ No ☒"),
        ("{}?\n☒ Yes\n☐ No", "{}?\n☐ Yes\n☒ No"),
        ("☒ {}", "☐ {}"),
        ("{}: Yes", "{}: No"),
    ],
)
def test_each_box_of_a_form_counts_for_its_own_column(yes, no):
    headings = "Pets allowed", "Smoking allowed", "Parking"

    def form(number):
        ticks = [number >> bit & 1 for bit in range(3)]
        lines = [(yes if tick else no).format(h) for h, tick in zip(headings, ticks, strict=True)]
        cells = {h: "Y" if tick else "N" for h, tick in zip(headings, ticks, strict=True)}
        return "\n".join([lease(number), "", *lines]), cells

    fitted = learn(dict(map(form, range(24))))
    for text, cells in map(form, range(40, 48)):
        assert {heading: cell.text for heading, cell in fill(fitted, text).items()} == cells


def test_several_choices_are_taken_from_a_list():
    said = {
        "Cellar": "A store room under the house belongs to it.",
        "Garage": "One car may be parked behind the gate.",
        "Garden": "The lawn and its trees are let with the flat.",
    }
    rows = {}
    for number in range(24):
        extras = [extra for bit, extra in enumerate(said) if number >> bit & 1]
        rows[lease(number, *map(said.get, extras))] = {"Extras": "; ".join(extras)}
    fitted = learn(rows)
    cell = fill(fitted, lease(99, said["Garden"], said["Cellar"]))["Extras"]
    assert {one.value: one.text for one in cell.values} == {
        k: said[k] for k in ("Cellar", "Garden")
    }
    assert fill(fitted, lease(98))["Extras"].value == []


def test_answers_that_the_documents_do_not_tell_are_seldom_learned_and_never_copied():
    unlearned = 0
    for seed in range(10):
        draw = random.Random(seed).choice
        rows = {text: own | {"Paid": draw(["Yes", "No"])} for text, own in pets().items()}
        fitted = learn(rows)
        unlearned += "commonest" in fitted.findings.choice["unlearned"].get("Paid", "")
        assert getattr(fitted.fields.columns.get("Paid"), "way", "judged") == "judged"
        assert getattr(fill(fitted, lease(99, PETS)).get("Paid"), "check", True)
    assert unlearned >= 7


def test_a_marked_sentence_shows_which_of_two_is_meant():
    keys = "Two keys to the front door were handed over."
    rows = {lease(n, *[PETS, keys] * (n % 2)): {"B7": "Yes" if n % 2 else "No"} for n in range(16)}
    for meant, other in (PETS, keys), (keys, PETS):
        fitted = learn(rows, marked={text: meant for text in rows if meant in text})
        assert fill(fitted, lease(99, meant))["B7"].text == "Yes"
        assert fill(fitted, lease(99, other))["B7"].text == "No"


def test_the_embedder_knows_other_words_and_is_stored_once():
    animals = "cat dog puppy parrot rabbit kitten hamster terrier"
    things = "piano sofa bicycle wardrobe freezer desk ladder carpet"
    rows = {}
    for number, word in enumerate(f"{animals} {things}".split()):
        cells = dict.fromkeys(["Pets", "Animals"], "Yes" if word in animals else "No")
        rows[lease(number, f"The tenant may bring a {word} along.")] = cells
    fitted = learn(rows, without=())
    for word, answer in ("poodle", "Yes"), ("table", "No"):
        assert (
            fill(fitted, lease(99, f"The tenant may bring a {word} along."))["Pets"].text == answer
        )
    assert [name for name in stored(fitted.fields)[1] if "embedder" in name] == ["shared.embedder"]


def test_a_column_whose_record_may_be_luck_is_marked_throughout():
    cell = fill(learn(dict([*pets().items()][:6])), lease(99, PETS))["Pets"]
    assert (cell.text, cell.check) == ("Yes", True)
    assert "do not yet show" in cell.reason


def test_a_number_that_one_row_alone_has_is_not_stored():
    rows = pets("25.00", "10.00", "Pet fee")
    rows[lease(20, PETS)] = {"Pet fee": "77.13", "Paid out": "4711.50"}
    fitted = learn(rows)
    assert sorted(fitted.fields.columns["Pet fee"].answers) == ["10.00", "25.00"]
    assert "Paid out" not in fitted.fields.columns
    assert "77.13" in set(fitted.findings.held_out["label"])


def test_a_sentences_first_word_is_not_taken_for_the_name_of_an_answer():
    said = {"Card": "We have charged your account.", "Transfer": "Please wire the sum to our bank."}
    answers = [*said] * 8
    fitted = learn({lease(n, said[own]): {"Paid by": own} for n, own in enumerate(answers)})
    assert (
        fill(fitted, lease(99, "We ask you to wire the sum to our bank."))["Paid by"].text
        == "Transfer"
    )


def test_a_column_of_only_noes_and_blanks_is_not_learned():
    rows = {
        text: own | {"Paid": "No" * (n % 3 > 0)} for n, (text, own) in enumerate(pets().items())
    }
    assert "Paid" in learn(rows).findings.choice["unlearned"]
