import random
from dataclasses import replace
from datetime import date, timedelta

import pytest
from registers import fill, learn, lease

from robust_qa import Reader
from robust_qa.fields.confidence import Calibration
from robust_qa.model.settings import ReaderSettings


def bill(number, net, tax, gross=""):
    total = f" In all you owe ${gross} today." if gross else ""
    return lease(number, f"The work costs ${net} net. The tax on it is ${tax} besides.{total}")


def amounts():
    draw = random.Random(0).randrange
    return [(number, draw(10000, 90000) / 100, draw(1000, 9000) / 100) for number in range(16)]


@pytest.mark.parametrize(
    "formula, expected",
    [
        (lambda net, tax: net + tax, "1010.10"),
        (lambda net, tax: net - tax, "989.90"),
        (lambda net, tax: 0.19 * net, "190.00"),
        (lambda net, tax: net / 1.19, "840.34"),
        (lambda net, tax: net * 19 / 119, "159.66"),
    ],
)
def test_an_amount_that_is_not_printed_is_computed(formula, expected):
    rows = {}
    for number, net, tax in amounts():
        cells = {"Other": f"{formula(net, tax):.2f}", "Net": f"{net:.2f}", "Tax": f"{tax:.2f}"}
        rows[bill(number, cells["Net"], cells["Tax"])] = cells
    assert fill(learn(rows), bill(99, "1000.00", "10.10"))["Other"].text == expected


def test_printed_amounts_that_do_not_add_up_are_all_marked():
    rows = {}
    for number, net, tax in amounts():
        cells = {"Gross": f"{net + tax:.2f}", "Net": f"{net:.2f}", "Tax": f"{tax:.2f}"}
        rows[bill(number, cells["Net"], cells["Tax"], cells["Gross"])] = cells
    fitted = learn(rows)
    assert not any(c.check for c in fill(fitted, bill(99, "500.00", "40.00", "540.00")).values())
    cells = fill(fitted, bill(99, "500.00", "40.00", "560.00"))
    assert cells["Gross"].text == "560.00"
    assert all(cell.check and "does not follow" in cell.reason for cell in cells.values())


def let(number, start, years):
    term = f"It runs for {years} years from then." if years else ""
    return lease(number, f"It begins on {start:%B} {start.day}, {start.year} at noon. {term}")


def test_a_date_follows_from_a_term_or_a_fixed_number_of_days():
    rows = {}
    for number in range(16):
        start, years = date(2021, 1, 5) + timedelta(47 * number), number % 4 and number % 4 + 1
        end = start.replace(year=start.year + years) - timedelta(1)
        rows[let(number, start, years)] = {
            "Start": f"{start}",
            "End": f"{end:%d.%m.%Y}" if years else "",
            "Term": f"{years} years" if years else "",
            "First payment": f"{start + timedelta(30)}",
        }
    fitted = learn(rows)
    cells = fill(fitted, let(99, date(2022, 3, 1), 2))
    assert (cells["End"].text, cells["First payment"].text) == ("29.02.2024", "2022-03-31")
    assert cells["End"].values[0].text == "March 1, 2022"
    assert fill(fitted, let(99, date(2022, 3, 1), 0))["End"].text == ""


def test_a_share_that_rests_on_two_values_is_taken_for_an_accident():
    rows = {
        bill(n, f"{net}.00", f"{n}.50"): {"Net": f"{net}.00", "Fee": f"{net // 10}.00"}
        for n, net in enumerate([300, 700] * 8)
    }
    assert getattr(learn(rows).fields.columns.get("Fee"), "way", None) != "computed"


@pytest.fixture(scope="module")
def sums():
    rows = {}
    for number, net, tax in amounts():
        cells = {"Sum": f"{net + tax:.2f}", "Net": f"{net:.2f}", "Tax": f"{tax:.2f}"}
        rows[bill(number, cells["Net"], cells["Tax"])] = cells | {"Office": "Leith"}
    return learn(rows)


def test_a_value_that_every_row_has_is_marked_where_it_lacks_and_so_is_its_sum(sums):
    cells = fill(sums, lease(99, "The work costs $500.00 net."))
    assert (cells["Tax"].text, cells["Tax"].check, cells["Sum"].check) == ("", True, True)
    assert "each of your rows has one" in cells["Tax"].reason


def test_a_sum_is_marked_where_a_part_is_for_its_confidence_alone(sums):
    lines = sums.fields.calibrations | {"Tax": Calibration(intercept=-5)}
    unsure = replace(sums, fields=replace(sums.fields, calibrations=lines))
    cell = fill(unsure, bill(99, "500.00", "40.00"))["Sum"]
    assert (cell.check, cell.reason) == (True, "Check Tax, from which this follows.")


@pytest.mark.parametrize("heading, value", [("Sum", "540.00"), ("Office", "Leith")])
def test_a_question_for_what_is_not_printed_gets_no_other_span(sums, heading, value):
    reader = Reader(None, None, ReaderSettings(), fields=sums.fields)
    (answer,) = reader.answer(heading, bill(99, "500.00", "40.00"))
    assert answer.text == "" and answer.reason.endswith(f"which is {value}")
