"""Values are found by their meaning, and written as their column has them."""

import json
from datetime import date

import pytest

from robust_qa.task.examples import NOWHERE, Answer, Example, Status
from robust_qa.values import (
    DateKind,
    DurationKind,
    Kind,
    NumberKind,
    cell_counts,
    learn_kind,
    located,
    stored_kind,
)

DATE, NUMBER, DURATION, TEXT = DateKind(), NumberKind(), DurationKind(), Kind()


def learned(*pairs: tuple[str, str]) -> Kind:
    return learn_kind([cell.split("; ") for cell, _ in pairs], [text for _, text in pairs])


def of_column(*cells: str) -> Kind:
    return learned(*[(cell, "") for cell in cells])


def mentioned(kind: Kind, text: str) -> list[str]:
    return [text[mention.start : mention.end] for mention in kind.scan(text)]


def placed(kind: Kind, value: str, text: str) -> list[str]:
    return [text[start:end] for start, end in kind.places(value, text)]


@pytest.mark.parametrize(
    "span",
    [
        "11th day of December, 2014",
        "11 th  day\nof December 2014",
        "11t h day of December, 2014",  # a raised ending, as some PDFs give it
        "eleventh day of December, 2014",
        "Dec. 11 2014",
        "December\n11th , 2014",
        "11DEC14",
        "11-Dec-14",
        "Dec11/14",
        "12/11/14",
        "2014-12-11",
        "20141211",
        "11. Dezember 2014",
        "11 décembre 2014",
        "11 de diciembre de 2014",
        "2014年12月11日",
    ],
)
def test_a_date_is_found_however_it_is_spelled(span):
    assert placed(DATE, "2014-12-11", f"Signed on the {span}, in Rome.") == [span]


def test_both_ends_of_a_range_are_dates():
    assert mentioned(DATE, "Flight 05/27/20-06/02/20 10:30") == ["05/27/20", "06/02/20"]
    assert DATE.meaning("05/27/20-06/02/20") is None


@pytest.mark.parametrize("text", ["Section 11 2014", "10.1.20.4", "02/30/2020", "112/11/2014"])
def test_what_only_looks_like_a_date_is_none(text):
    assert mentioned(DATE, text) == []


@pytest.mark.parametrize(
    ("span", "meaning"),
    [
        ("$1,250.00", "1250"),
        ("RM12.50", "12.5"),
        ("USD 1,250", "1250"),
        ("1.250,00 €", "1250"),
        ("1\u202f250,5", "1250.5"),
        ("CHF 1'250.00", "1250"),
        ("1,25,000", "125000"),
        ("$2.5 million", "2500000"),
        ("−$5.00", "-5"),
        ("$-5.00", "-5"),
        ("0.125", "0.125"),
        ("12.5%", "12.5"),
    ],
)
def test_an_amount_is_found_whole(span, meaning):
    assert mentioned(NUMBER, f"The sum: {span} in all.") == [span]
    assert NUMBER.meaning(span) == meaning


def test_a_range_has_no_negative_end():
    assert mentioned(NUMBER, "1931-1945") == ["1931", "1945"]


@pytest.mark.parametrize(
    "span",
    [
        "two (2) years",
        "2 (two) years",
        "24-month",
        "twenty-four\n(24) calendar months",
        "Twenty Four months",
        "second anniversary",
        "24th month anniversary",
        "second (2nd) anniversary",
        "zwei Jahren",
        "deux ans",
    ],
)
def test_a_duration_is_found_however_it_is_spelled(span):
    assert placed(DURATION, "2 years", f"It ends after the {span} from now.") == [span]


def test_halves_count_and_days_of_the_month_do_not():
    assert DURATION.written("two and one-half years") == "2.5 years"
    assert DURATION.written("a year") == "1 year"
    assert DURATION.written("ten (10) business days") == "10 business days"
    assert mentioned(DURATION, "the 11th day of May, in the year of") == []


def test_text_is_found_in_any_case_and_punctuation():
    text = "ACME TOOLS,\nINC. and Acme Tools Incorporated, Birch & Co (UK)"
    assert placed(TEXT, "Acme Tools Inc.", text) == ["ACME TOOLS,\nINC."]
    assert placed(TEXT, "Birch and Co. (UK)", text) == ["Birch & Co (UK)"]
    assert placed(TEXT, "300525", "30/05/25, 1300525, No.300525") == ["300525"]


def test_only_a_long_value_has_a_near_match():
    text = "Ship to: 12 Harbour Raod, Port Ellen. Ask for Nora."
    assert placed(TEXT, "12 Harbour Road, Port Ellen", text) == ["12 Harbour Raod, Port Ellen"]
    assert placed(TEXT, "Norma", text) == []


@pytest.mark.parametrize(
    ("cells", "span", "written"),
    [
        (["2014-12-11", "2008-01-01 00:00:00"], "March 4, 2021", "2021-03-04"),
        (["27.05.2020", "01.06.2020", "7 June 2020"], "March 4, 2021", "04.03.2021"),
        (["5/27/20", "12/1/20", "6/2/20", "on signing"], "March 4, 2021", "3/4/21"),
        (["5/27/20"], "March 4, 1921", "3/4/1921"),
        (["May 3rd, 2020", "June 1st, 2020"], "2021-03-22", "March 22nd, 2021"),
        (["07 MAY 2018", "10 JUN 2018"], "2021-03-04", "04 MAR 2021"),
        (["3. Mai 2020", "1. Oktober 2020"], "2021-03-04", "4. März 2021"),
        (["May 1931", "June 1950"], "March 1921", "March 1921"),
        (["$8,900.00", "$25.00"], "1250", "$1,250.00"),
        (["$8,900.00", "$25.00"], "€0.125", "€0.125"),
        (["8.900,00 €", "25,50 €"], "EUR 1250", "1.250,00 €"),
        (["174.90", "RM5.00", "21.00"], "RM 1,250.5", "1250.50"),
        (["1931", "2004"], "1987", "1987"),
        (["12 kg", "7.5 kg"], "9", "9 kg"),
        (["300525", "2346638-1", "48142"], "1,234", "1,234"),
        (["0450", "1200"], "0070", "0070"),
        (["2 years", "18 months"], "twenty-four (24) months", "24 months"),
        (["2 Jahre", "18 Monate"], "einem Jahr", "1 Jahr"),
        (["Acme"], "Birch;\n Freight", "Birch, Freight"),
    ],
)
def test_a_value_is_written_as_the_column_has_it(cells, span, written):
    kind = of_column(*cells)
    assert kind.written(span) == written
    assert stored_kind(json.loads(json.dumps(kind.stored()))) == kind


def test_the_column_and_the_documents_may_differ_in_which_comes_first():
    kind = learned(("03/04/2020", "on 3 April 2020"), ("05/06/2020", "on 06/05/20"))
    assert (kind.day_first, kind.documents_day_first, kind.doubt) == (True, False, None)
    assert kind.written("01/02/21") == "02/01/2021"
    assert not kind.read("01/02/21", 0, 8).doubt


def test_other_dates_in_the_documents_tell_which_comes_first():
    kind = learned(("03/04/2020", "Dated 03/04/2020, due 30/04/2020"))
    assert kind.typed("03/04/2020") == date(2020, 4, 3)
    assert kind.doubt is None


def test_an_order_that_nothing_shows_is_not_guessed_in_silence():
    kind = learned(("03/04/2020", "Dated 03/04/2020"))
    assert "day or the month" in kind.doubt
    assert kind.read("01/02/21", 0, 8).doubt
    assert not kind.read("13/02/21", 0, 8).doubt


def test_documents_of_both_orders_leave_a_doubt():
    kind = learned(("2020-04-03", "Dated 03/04/2020"), ("2020-05-06", "Dated 05/06/2020"))
    assert "two ways" in kind.doubt
    assert kind.read("01/02/21", 0, 8).doubt


def test_the_documents_habits_with_numbers_are_learned():
    assert learned(("1250", "Summe 1.250 EUR")).written("2.500") == "2500"
    assert learned(("1250.5", "Total 1 250,50 €")).written("12 500,00 €") == "12500.0"
    assert learned(("-5", "Loss (5)")).written("(7)") == "-7"
    assert mentioned(learned(("12", "twelve ships")), "forty-two men") == ["forty-two"]


def test_a_column_that_always_converts_durations_goes_on_doing_so():
    texts = ["two years", "one (1) year", "18 months"]
    assert (
        learned(*zip(["24 months", "12 months", "18 months"], texts, strict=True)).written(
            "three years"
        )
        == "36 months"
    )
    bare = learned(*zip(["24", "12", "18"], texts, strict=True))
    assert bare.written("three years") == "36"
    assert placed(bare, "36", "for three years") == ["three years"]


def test_names_follow_the_columns_order_and_case():
    kind = learned(("Quist, Nora", "by NORA QUIST"), ("Berg, Ola", "by OLA BERG"))
    assert placed(kind, "Quist, Nora", "Ask Nora Quist.") == ["Nora Quist"]
    assert kind.meaning("Nora Quist") == kind.meaning_of_cell("Quist, Nora")
    assert kind.written("PIET VAN DAM") == "van Dam, Piet"


def test_a_spreadsheet_gets_real_values_that_look_like_the_columns():
    money, percent = of_column("$8,900.00"), of_column("12%", "7%")
    assert (money.typed("$1,250.50"), money.excel_format) == (1250.5, '"$"#,##0.00')
    assert money.for_excel("€3.00") == "€3.00"
    assert (percent.typed("15%"), percent.excel_format) == (0.15, "0%")
    assert of_column("27.05.2020").excel_format == r"dd\.mm\.yyyy"
    assert of_column("0450").typed("0450") == "0450"


def test_located_gives_every_place_or_says_that_there_is_none():
    text = "Made on May 3, 2020. Signed 3 May 2020."
    examples = [
        Example("1", "Date", text, status=Status.ANSWERED, values=("2020-05-03",)),
        Example("2", "Date", text, status=Status.ANSWERED, values=("2021-01-01",)),
        Example("3", "Date", text, status=Status.UNANSWERABLE),
    ]
    (found, lost, blank), kinds = located(examples)
    assert kinds["Date"].name == "date"
    assert found.answers == (Answer("May 3, 2020", 8), Answer("3 May 2020", 28))
    assert (lost.status, lost.answers) == (Status.UNLOCATED, (Answer("2021-01-01", NOWHERE),))
    assert blank == examples[2]


def test_cells_are_counted_by_meaning_and_any_accepted_spelling():
    assert cell_counts(DATE, ["2020-05-03"], ["May 3, 2020", "2020-05-03"]) == (1, 1, 1)
    assert cell_counts(TEXT, ["Acme | Acme Inc.", "Birch"], ["ACME, INC", "Cole"]) == (1, 2, 2)
    assert cell_counts(TEXT, [], []) == (0, 0, 0)


def test_a_shortened_word_is_found_in_full():
    assert placed(TEXT, "Azz Inc.", "by AZZ incorporated (AZZ)") == ["AZZ incorporated"]
    assert placed(TEXT, "Wynn Ltd.", "Wynn, Limited and Wynn Lodges") == ["Wynn, Limited"]


def test_years_and_months_are_one_duration():
    span = "two years and six months"
    assert placed(DURATION, "2.5 years", f"for {span}, or 6 months") == [span]


def test_numbered_sections_do_not_outvote_amounts():
    kind = learned(("80", "1.1 Miete 1.2 Dauer 1.3 Kosten: 80,00 €"))
    assert kind.written("2.500 €") == "2500"


def test_one_odd_cell_does_not_make_amounts_into_codes():
    kind = learned(("1250", "$1,250.00"), ("80", "$80.00"), ("10-12", "some"))
    assert kind.name == "number"


def test_years_raise_no_doubt_about_decimals():
    assert learned(("1931", "In 1931 it had 1,250 members.")).doubt is None


def test_in_a_row_of_amounts_each_keeps_its_own_currency():
    european = NumberKind(documents_decimal_comma=True)
    assert mentioned(european, "12,50 € 25,00 €") == ["12,50 €", "25,00 €"]
    assert mentioned(NUMBER, "2 $12.50 $25.00") == ["2", "$12.50", "$25.00"]


def test_a_column_of_months_drops_the_day():
    kind = of_column("May 1931", "June 1950")
    assert placed(kind, "April 1943", "It began on 19 April 1943.") == ["19 April 1943"]
    assert kind.written("1 August 1944") == "August 1944"


def test_no_other_unit_is_written_as_business_days():
    kind = learned(("10 business days", "in 10 days"), ("5 business days", "in 5 days"))
    assert kind.written("two weeks") == "2 weeks"
    assert kind.written("30 calendar days") == "30 days"


def test_business_days_are_not_added_up_with_hours():
    assert mentioned(DURATION, "five business days and 3 hours") == [
        "five business days",
        "3 hours",
    ]


def test_an_amount_with_more_digits_than_excel_keeps_stays_text():
    kind = of_column("$1,250.00", "$3.50")
    assert kind.for_excel("$1,234,567,890,123.45") == 1234567890123.45
    assert kind.for_excel("$1,234,567,890,123,456.00") == "$1,234,567,890,123,456.00"


@pytest.mark.parametrize(
    "name", ["Sean O'Brien", "Ann McDonald", "Nora Quist III", "Jo's Cafe", "IBM UK"]
)
def test_a_name_in_capitals_gets_its_own_capitals_back(name):
    kind = learned(("Acme Ltd", "ACME LTD"), ("Ada Birch", "ADA BIRCH"))
    assert kind.written(name.upper()) == name
