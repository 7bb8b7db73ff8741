"""A value is read whole, or it has a doubt."""

import json
import random
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from babel.dates import format_date
from babel.numbers import format_currency

from robust_qa.fields.copied.features import text_spans
from robust_qa.fields.text import Words
from robust_qa.values import Kind, Reading, cell_counts, learn_kind, stored_kind

CASES = Path(__file__).parents[1] / "cases" / "values.jsonl"


def learned(cells: list[str], *wordings: str) -> Kind:
    """Each cell's document has it in one of these wordings."""
    wordings = wordings or ("Value: {}\nThank you",)
    texts = [wordings[n % len(wordings)].format(cell) for n, cell in enumerate(cells)]
    return learn_kind([[cell] for cell in cells], texts)


def read(kind: Kind, marked: str) -> Reading:
    """At «this» span."""
    start, end = marked.index("«"), marked.index("»") - 1
    return kind.read(marked.replace("«", "").replace("»", ""), start, end)


def readings(kind: Kind, text: str) -> list[Reading]:
    return [kind.read(text, mention.start, mention.end) for mention in kind.scan(text)]


def found(kind: Kind, text: str) -> list[str]:
    return [reading.value for reading in readings(kind, text)]


KINDS = {
    "total": learned(["1250.00", "84.10", "3120.75", "19.99"], "TOTAL RM {}\n", "TOTAL\n{}\n"),
    "dollars": learned(["$1,250.00", "$84.10", "$19.99"]),
    "rent": learned(
        ["1550", "4300", "1950"],
        "The Tenant shall pay ${} each month, in advance.",
        "The monthly rent is ${}, and includes water.",
        "Deposit: $900.00\nRent per month: ${}\nParking per week: $10",
    ),
    "weight": learned(["7.5 kg", "12.0 kg", "3.2 kg"]),
    "rate": learned(["3.50%", "4.75%", "12.00%"]),
    "day": learned(["2031-03-14", "2030-11-30", "2032-07-21"], "Due {}, billed 11/26/2030."),
    "term": learned(["2 years", "18 months", "30 days"], "It runs for {} from then."),
    "code": learned(["INV-4411", "INV-5120", "INV-77"]),
}


@pytest.mark.parametrize(
    "case",
    [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()],
    ids=lambda case: case["kind"],
)
def test_a_value_is_found_and_written_whole(case):
    texts = case.get("column_texts", case["column"])
    kind = learn_kind([[cell] for cell in case["column"]], texts)
    (place,) = kind.places(case["value"], case["text"])
    assert kind.read(case["text"], *place).value == case["value"]


@pytest.mark.parametrize(
    ("column", "text", "value"),
    [
        ("total", "TOTAL RM «312.40»-\n", "-312.40"),
        ("total", "TOTAL «312.40» CR\n", "-312.40"),
        ("total", "TOTAL –«312.40»\n", "-312.40"),
        ("total", "TOTAL\nRM\n«312.40»\nCASH", "312.40"),
        ("total", "TOTAL (RM): «312.40»", "312.40"),
        ("total", "TOTAL ****«312.40»", "312.40"),
        ("dollars", "Total USD «500».", "$500.00"),
        ("dollars", "five hundred dollars («$500») in all", "$500.00"),
        ("dollars", "a «$50» for you", "$50.00"),
        ("rent", "She pays «$1,700» a month.", "1700"),
        ("rent", "Rent: «$1,700»/mo", "1700"),
        ("rent", "Rent: «$1,700» per calendar month, and $10 a week for parking", "1700"),
        ("rent", "Rent: «$1,700»", "1700"),
        ("rent", "Rent: «$900» (Nine Hundred Dollars)", "900"),
        ("weight", "Net «40.5» kilograms", "40.5 kg"),
        ("rate", "at «4» 1/4% a", "4.25%"),
        ("rate", "at «4»¼ per cent", "4.25%"),
        ("day", "Signed 31/01/2023. It begins on «03/04/2023» and", "2023-04-03"),
        ("day", "It begins on «03/04/2023» and", "2023-03-04"),
        ("term", "for «two (2) years», six (6) months. Either", "30 months"),
        ("term", "for «one year» and ten days.", "12 months 10 days"),
        ("term", "innerhalb von «5 Werktagen»", "5 business days"),
        ("term", "pour «deux ans» et demi", "30 months"),
        ("code", "No. «INV-9001», of May", "INV-9001"),
    ],
)
def test_an_ordinary_value_has_no_doubt(column, text, value):
    assert read(KINDS[column], text) == (value, None)


@pytest.mark.parametrize(
    ("column", "text", "value", "reason"),
    [
        ("rent", "shall pay «$20,400» each year, in advance", "20400", "per year"),
        ("rent", "Deposit: $5,450.00\nRent per week: «$600.00»\nParking per month", "600", "week"),
        ("rent", "The annual rent is «$20,400», payable monthly.", "20400", "year"),
        ("rent", "shall pay «¥170,000» each month", "170000", "in ¥"),
        ("rent", "shall pay «$1,7»OO each month", "1.7", '"OO"'),
        ("total", "TOTAL EUR «12.00»", "12.00", "in EUR"),
        ("total", "All amounts in EUR\n\nTOTAL\n«12.00»", "12.00", "in €"),
        ("total", "TOTAL («312.40»)\n", "-312.40", "brackets"),
        ("dollars", "Grand total | € | «73.60»", "€73.60", "in €"),
        ("weight", "«40.5» lbs", "40.5 lbs", "in lbs"),
        ("weight", "«12.5» stone", "12.5 stone", "in stone"),
        ("day", "It begins on «20 March» and runs", "20 March", "year"),
        ("day", "31/01/2023, 01/31/2023 and «03/04/2023»", "2023-03-04", "two ways"),
        ("term", "for «two (3) years»", "3 years", "differ"),
        ("code", "No. «INV-9001»-B", "INV-9001", '"-B"'),
    ],
)
def test_a_doubt_says_what_to_look_at(column, text, value, reason):
    reading = read(KINDS[column], text)
    assert reading.value == value
    assert reason in reading.doubt


# None where only a doubt is right. Whichever candidate is taken, it must be right or doubted.
UNLISTED = [
    ("total", "TOTAL 312.40 -", None),
    ("total", "TOTAL - 312.40", None),
    ("total", "TOTAL <312.40>", None),
    ("total", "TOTAL [312.40]", None),
    ("total", "TOTAL (-) 312.40", None),
    ("total", "TOTAL 312.40 (CR)", None),
    ("total", "TOTAL CR 312.40", None),
    ("total", "TOTAL\n312.40\nCR\n", None),
    ("total", "TOTAL\n-\n312.40\n", None),
    ("total", "TOTAL 312.40 H", None),
    ("total", "TOTAL ▲312.40", None),
    ("total", "TOTAL minus 312.40", None),
    ("total", "TOTAL 312.40 refunded", None),
    ("total", "TOTAL RM -312.40", "-312.40"),
    ("total", "TOTAL RM - 312.40", None),
    ("total", "TOTAL - RM 312.40", None),
    ("total", "TOTAL RM (312.40)", "-312.40"),
    ("total", "TOTAL (RM 312.40)", "-312.40"),
    ("total", "TOTAL (312.40) RM", "-312.40"),
    ("total", "TOTAL 312.40- RM", "-312.40"),
    ("total", "TOTAL —312.40", "-312.40"),
    ("total", "TOTAL Ksh 312.40", None),
    ("total", "TOTAL Dhs. 312.40", None),
    ("total", "TOTAL S/ 312.40", None),
    ("total", "TOTAL 312.40 лв", None),
    ("total", "TOTAL Baht 312.40", None),
    ("total", "TOTAL\n312.40\nEUR\n", None),
    ("total", "TOTAL\nSEK\n312.40\n", None),
    ("total", "TOTAL 1 312.40", "1312.40"),
    ("total", "TOTAL 1, 312.40", "1312.40"),
    ("total", "TOTAL 312 .40", "312.40"),
    ("total", "TOTAL 312·40", "312.40"),
    ("total", "TOTAL 312 40", "312.40"),
    ("total", "TOTAL 312=40", "312.40"),
    ("total", "TOTAL 3I2.40", "312.40"),
    ("total", "TOTAL 3#2.40", None),
    ("total", "TOTAL 3.1E+02", "310.00"),
    ("dollars", "Price $37⁹⁵", "$37.95"),
    ("dollars", "Price $450¹ in all", "$450.00"),
    ("dollars", "Price 37€50", None),
    ("dollars", "Price $500 CAD", None),
    ("dollars", "Price AU $500", None),
    ("dollars", "Price $500 (Hong Kong dollars)", None),
    ("dollars", "Price $500, payable in Canadian Dollars by cheque", None),
    ("dollars", "Price 500 Canadian dollars", None),
    ("dollars", "Price $5 and 50 cents", "$5.50"),
    ("dollars", "Price $2-3 million", None),
    ("dollars", "Price between $500 and $700", None),
    ("dollars", "Price $1.2T", None),
    ("dollars", "Price $3 hundred", "$300.00"),
    ("dollars", "Price $2 and a half million", "$2,500,000.00"),
    ("dollars", "Price 300万", None),
    ("dollars", "Price $1.5 thousand million", "$1,500,000,000.00"),
    ("dollars", "Price two thousand five hundred dollars", "$2,500.00"),
    ("dollars", "Price half a million dollars", "$500,000.00"),
    ("dollars", "(in thousands)\nSales | $4,120", None),
    ("dollars", "Price $40 per person", None),
    ("dollars", "Price $40 each", None),
    ("rent", "Rent: $400 pw", None),
    ("rent", "Rent: $20,400 p.a.", None),
    ("rent", "Rent: $800 every two weeks", None),
    ("rent", "Rent: $5,100 per quarter", None),
    ("rent", "Rent: $32/sq ft", None),
    ("rent", "Yearly rent\n$20,400", None),
    ("rent", "Rent: $20,400, payable once a year", None),
    ("rent", "Rent: $9,000 for the season", None),
    ("weight", "Weight 3 lb 4 oz", None),
    ("weight", "Weight 2 kg 300 g", "2.3 kg"),
    ("weight", "Weight 2 x 20 kg", None),
    ("weight", "Weight 1.5t", None),
    ("weight", "Weight 40#", None),
    ("rate", "Rate 4 1/3%", None),
    ("rate", "Rate 25 bps", None),
    ("rate", "Rate 5‰", None),
    ("rate", "Rate 3-4%", None),
    ("term", "for 2-3 years", None),
    ("term", "for twelve to eighteen months", None),
    ("term", "for two years less one day", None),
    ("term", "for three two-year terms", None),
    ("term", "for 2 yrs 6 mos", "30 months"),
    ("term", "for 2½ years", "30 months"),
    ("term", "for a year and a quarter", "15 months"),
    ("term", "for half a year", "6 months"),
    ("term", "for one hundred and eighty (180) days", "180 days"),
    ("term", "for 1 year + 6 months", "18 months"),
    ("term", "for 2 x 12 months", None),
    ("term", "for 10 days (business)", "10 business days"),
    ("total", "TOTAL 312.40 in your favour", "-312.40"),
    ("total", "TOTAL ./. 312.40", None),
    ("total", "TOTAL 312.40 (credit note)", None),
    ("total", "TOTAL ( 312.40 )", None),
    ("total", "TOTAL 312.40   CR", None),
    ("total", "TOTAL 312.40 in euros", None),
    ("total", "TOTAL 312.40      NOK", None),
    ("total", "TOTAL Naira 312.40", None),
    ("rent", "Rent per term: $5,000", None),
    ("rent", "Rent: $1,700 in cash per person", None),
    ("weight", "Weight (lbs): 40.5", None),
    ("day", "due 30 days after 5 May 2031", None),
    ("day", "due 1 5 May 2031", "2031-05-15"),
    ("day", "due l5 May 2031", "2031-05-15"),
    ("day", "due 15 May 20 31", "2031-05-15"),
    ("day", "due March 20, 12 months after signing", None),
    ("day", "due 15/05/2O31", "2031-05-15"),
    ("day", "due the twenty-first of May 2031", "2031-05-21"),
    ("day", "due 2031. 5. 21.", "2031-05-21"),
]


@pytest.mark.parametrize(("column", "text", "value"), UNLISTED)
def test_a_spelling_that_nobody_listed_is_right_or_doubted(column, text, value):
    sure = {reading.value for reading in readings(KINDS[column], text) if not reading.doubt}
    assert sure <= {value}


def test_a_long_run_of_halves_is_read():
    assert found(KINDS["term"], "half " * 2000 + "years") == ["6 months"]


def test_a_neighbour_that_the_labelled_values_had_raises_no_doubt():
    coded = learned(["12.50", "84.10", "7.99"], "TOTAL {} SR")
    assert read(coded, "TOTAL «9.90» SR") == ("9.90", None)
    assert read(KINDS["total"], "TOTAL «9.90» SR").doubt


def test_counts_in_prose_may_be_followed_by_any_word():
    wordings = "{} soldiers died", "{} peasants died", "{} people died", "{} guards died"
    assert read(learned(["12", "7", "30", "4"], *wordings), "«9» students died") == ("9", None)


def test_a_column_without_signs_goes_on_without():
    refunds = learned(["12.50", "84.10"], "Refund {} CR")
    assert read(refunds, "Refund «9.90» CR") == ("9.90", None)


def test_the_documents_name_for_the_columns_currency_is_learned():
    kind = learn_kind([["$5.00"], ["$7.00"]], ["CAD 5.00", "CAD 7.00"])
    assert read(kind, "«CAD 9.00»") == ("$9.00", None)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("7 out of 10", []),
        ("3 May - 17 June 2022", ["2022-05-03", "2022-06-17"]),
        ("June 1 - 30, 2031", ["2031-06-01", "2031-06-30"]),
        ("1.-30.06.2031", ["2031-06-01", "2031-06-30"]),
        ("5/27 - 6/2/2020", ["2020-05-27", "2020-06-02"]),
        ("Dec 20 to Jan 5, 2021", ["2020-12-20", "2021-01-05"]),
    ],
)
def test_a_range_gives_its_two_dates_and_invents_none(text, days):
    assert found(KINDS["day"], text) == days


def test_a_year_of_two_digits_follows_the_column():
    assert found(learned(["1955-02-01", "1971-06-30", "1999-12-24"]), "03/25/48") == ["1948-03-25"]
    assert found(KINDS["day"], "03/25/58") == ["2058-03-25"]
    short = learn_kind([["3/25/41"], ["7/14/38"]], ["March 25, 1941", "July 14, 1938"])
    assert short.typed("3/25/41") == date(1941, 3, 25)


def test_an_identifier_takes_the_columns_separators():
    kind = learned(["555-12-30", "612-00-45", "883-09-17"])
    assert read(kind, "No. «701 55 28»").value == "701-55-28"
    assert read(kind, "No. «70155»").value == "70155"
    assert read(kind, "No. «2023-001»").value == "2023-001"


@pytest.mark.parametrize("value", ["दिल्ली", "AA+", "BB-", "€"])
def test_a_word_with_its_vowel_signs_a_grade_and_a_currency_are_candidates(value):
    text = f"It says {value} here"
    words = Words.of(text)
    spans = text_spans(words, np.zeros(len(words)), np.zeros(len(words)), 2)
    assert value in [text[start:end] for start, end in spans.places]


def test_a_currencys_sign_is_its_code_in_a_column_of_codes():
    kind, text = learned(["EUR", "USD", "EUR"]), "Invoice EU-R4, total € 12"
    assert [kind.read(text, *place) for place in kind.places("EUR", text)] == [("EUR", None)]
    assert kind.places("EUR", text) == [(21, 22)]
    assert kind.meaning("€") == kind.meaning_of_cell("EUR")


@pytest.mark.parametrize(
    ("true", "filled", "same"),
    [
        ("7.5 kg", "7.5 lb", False),
        ("$300", "300%", False),
        ("$300", "€300", False),
        ("300", "-300", False),
        ("A-1.25", "A-12.5", False),
        ("A-1-25", "A-12-5", False),
        ("C+", "C-", False),
        ("AA+", "AA", False),
        ("30 days", "30 business days", False),
        ("Acme Tools", "Acme Tools | Invoice 4411", False),
        ("1250", "$1,250", True),
        ("$1,250", "USD 1250.00", True),
        ("7.5 lb", "7.5 lbs", True),
        ("555-12-30", "5551230", True),
        ("Acme Tools", "ACME TOOLS -", True),
    ],
)
def test_a_score_tells_values_apart(true, filled, same):
    assert cell_counts(learned([true]), [true], [filled]) == (same, 1, 1)


def test_python_gets_real_values_where_a_workbook_could_not_show_them():
    dollars, day = KINDS["dollars"], KINDS["day"]
    assert (dollars.typed("$0.125"), dollars.for_excel("$0.125")) == (0.125, "$0.125")
    assert (day.typed("1815-06-18"), day.for_excel("1815-06-18")) == (
        date(1815, 6, 18),
        "1815-06-18",
    )
    assert dollars.typed("waived after 3 visits") == "waived after 3 visits"


def test_a_stored_kind_opens_as_it_was_and_holds_no_value():
    for kind in (*KINDS.values(), Kind()):
        assert stored_kind(json.loads(json.dumps(kind.stored()))) == kind
    other_days = learned(["2029-01-15", "2033-10-31", "2030-05-22"], "Due {}, billed 12/30/2029.")
    assert other_days.stored() == KINDS["day"].stored()


def test_the_kinds_that_release_0_5_0_stored_still_write_as_they_did():
    stored = json.loads(
        """{"name": "text", "language": "en", "settled": true, "doubt": null,
        "date_format": "dd.MM.yyyy", "day_first": true, "documents_day_first": false,
        "months_alone": false, "decimal_comma": false, "documents_decimal_comma": false,
        "documents_group_by_spaces": false, "brackets_negate": false, "spelled_in": "",
        "grouping": ",", "decimals": 2, "prefix": "$", "suffix": "", "unit": "month",
        "bare": true, "case": "title", "surname_first": true}"""
    )
    for name, text, value in [
        ("text", "by «NORA QUIST»", "Quist, Nora"),
        ("date", "on «3/4/21»", "04.03.2021"),
        ("number", "«USD 1250» each month", "$1,250.00"),
        ("duration", "for «two years»", "24"),
    ]:
        assert read(stored_kind(stored | {"name": name}), text) == (value, None)


LOCALES = "en_US", "en_GB", "en_IN", "de_DE", "de_CH", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR"


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.parametrize("width", ["short", "medium", "long", "full"])
def test_any_date_reads_back_as_itself(locale, width):
    chance = random.Random(0)
    days = [date(1990, 1, 1) + timedelta(chance.randrange(20_000)) for _ in range(60)]
    texts = [f"Date: {format_date(day, width, locale)}\nNext" for day in days]
    kind = learn_kind([[str(day)] for day in days[:12]], texts[:12])
    assert [readings(kind, text) for text in texts] == [[(str(day), None)] for day in days]


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.parametrize("style", ["standard", "accounting"])
def test_any_amount_reads_back_as_itself(locale, style):
    chance = random.Random(0)
    cents = [
        chance.choice([1, -1]) * chance.randrange(1, 10 ** chance.randint(2, 10)) for _ in range(60)
    ]
    sums = [Decimal(own).scaleb(-2) for own in cents]
    spelled = [format_currency(own, "EUR", locale=locale, format_type=style) for own in sums]
    texts = [f"Sum: {own}\nNext" for own in spelled]
    kind = learn_kind([[f"{own:.2f}"] for own in sums[:12]], texts[:12])
    assert [readings(kind, text) for text in texts] == [[(f"{own:.2f}", None)] for own in sums]

    column = learned(spelled[:12])
    for own, text in zip(sums, texts, strict=True):
        assert column.typed(found(column, text)[0]) == float(own)


@pytest.mark.parametrize(
    "form",
    ["{} years and {} months", "{} yrs, {} mos", "{} Jahre und {} Monate", "{} ans et {} mois"],
)
def test_any_duration_reads_back_as_itself(form):
    chance = random.Random(0)
    for _ in range(30):
        years, months = chance.randint(2, 99), chance.randint(2, 11)
        total = f"{12 * years + months} months"
        assert readings(KINDS["term"], form.format(years, months)) == [(total, None)]
