import json

import pytest
from registers import fill, learn, lease

from robust_qa.fields.storage import stored

STATES = {"Delaware": "DE", "New York": "NY", "California": "CA", "Texas": "TX", "Nevada": "NV"}


def governed(number, state):
    seat = [*STATES][number % 3]
    law = f"It is governed by the laws of the State of {state} alone."
    return lease(number, law, f"The tenant is a {seat} company, founded in December.")


@pytest.fixture(scope="module")
def codes():
    states = [*STATES] * 4
    return learn({governed(n, state): {"Law": STATES[state]} for n, state in enumerate(states)})


@pytest.mark.parametrize("state", STATES)
def test_a_name_comes_back_as_the_tables_code(codes, state):
    cell = fill(codes, governed(99, state))["Law"]
    assert (cell.text, cell.values[0].text, cell.check) == (STATES[state], state, False)


def test_a_new_name_is_copied_and_marked_among_codes(codes):
    cell = fill(codes, governed(99, "Nebraska"))["Law"]
    assert (cell.text, cell.check) == ("Nebraska", True)


def let_by(number, name):
    return lease(number, f"The landlord is {name} (the owner), who signs below.")


@pytest.fixture(scope="module")
def ledger():
    names = {
        f"{word} Homes, LLC": f"{word} Homes LLC"
        for word in ("Ash", "Elm", "Oak", "Yew", "Fir", "Bay")
    }
    rows = [*names.items()] * 3 + [("Pine Estates", "Northern Trust")] * 2
    rows.append(("Lot 4711 Homes", "Lot 4711 Homes"))
    return learn({let_by(n, said): {"Landlord": own} for n, (said, own) in enumerate(rows)})


@pytest.mark.parametrize(
    "said, written",
    [
        ("Oak Homes, LLC", "Oak Homes LLC"),
        ("OAK HOMES, LLC", "Oak Homes LLC"),
        ("Pine Estates", "Northern Trust"),
        ("Oaks Homes, LLC", "Oaks Homes, LLC"),
    ],
)
def test_only_a_known_name_gets_the_ledgers_spelling(ledger, said, written):
    assert fill(ledger, let_by(99, said))["Landlord"].text == written


def test_the_model_holds_names_but_no_single_documents_number(ledger):
    described = json.dumps(stored(ledger.fields)[0]["columns"][0]["spellings"])
    assert "Oak Homes LLC" in described and "4711" not in described


@pytest.mark.parametrize("sign, is_marked", [("$", False), ("€", True)])
@pytest.mark.parametrize("printed_in", [1, 4])
def test_one_currency_in_every_row_is_marked_where_another_stands(sign, is_marked, printed_in):
    signs = ["" if number % printed_in else "$" for number in range(16)]
    rows = {
        lease(n, f"The rent is {s}{900 + n} a month."): {"Currency": "USD"}
        for n, s in enumerate(signs)
    }
    cell = fill(learn(rows), lease(99, f"The rent is {sign}750 a month."))["Currency"]
    assert cell.check == is_marked and (is_marked or cell.text == "USD")


def test_one_value_that_stands_nowhere_is_filled_and_marked_where_its_heading_stands():
    fitted = learn({lease(n): {"Manager": "Facilities team"} for n in range(24)})
    cell = fill(fitted, lease(99))["Manager"]
    assert (cell.text, cell.check) == ("Facilities team", False)
    cell = fill(fitted, lease(99, "Manager: Ida Roe."))["Manager"]
    assert cell.check and cell.values[0].text == "Manager: Ida"
