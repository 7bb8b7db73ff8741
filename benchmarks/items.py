"""Line items: F1, marks and CPU time on a labelled set, and filling a generated long statement.

The set's folder has train/, train-items.csv, and likewise for the part that is scored.
"""

import argparse
import random
import resource
import tempfile
import time
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

from robust_qa import read_document
from robust_qa.fields.filling import row_of
from robust_qa.fields.fit import learn_table
from robust_qa.fields.items.fit import learn_items
from robust_qa.fields.text import Text
from robust_qa.finetuning.settings import Adaptation
from robust_qa.tables.items import ItemShape, ItemTable
from robust_qa.tables.reading import read_field_table
from robust_qa.tables.scoring import score_tables

HEADINGS = ["Date", "Details", "Debit", "Credit", "Balance"]
PAYEES = ["Rent", "Tarn Timber", "Refund", "Fen Paper and Card", "Wages", "Harbour dues"]
ROWS_ON_PAGE = 40


def statement(path: Path, count: int, rng: random.Random) -> list[dict[str, str]]:
    canvas, rows, balance = Canvas(str(path)), [], 5000.0
    for number in range(count):
        amount = rng.randint(100, 90_000) / 100 * rng.choice([-1, 1])
        amount = abs(amount) if balance < 1000 else amount
        balance += amount
        sides = [f"{-amount:.2f}", ""] if amount < 0 else ["", f"{amount:.2f}"]
        cells = [f"{rng.randint(13, 28)}/05/2031", rng.choice(PAYEES), *sides, f"{balance:.2f}"]
        rows.append(dict(zip(HEADINGS, cells, strict=True)))
        if number and not number % ROWS_ON_PAGE:
            canvas.showPage()
        lines = [(780 - 17 * (number % ROWS_ON_PAGE), cells)]
        for top, line in lines if number % ROWS_ON_PAGE else [(800, HEADINGS), *lines]:
            for left, cell in zip((40, 120, 280, 360, 440), line, strict=True):
                canvas.drawString(left, top, cell)
    canvas.save()
    return rows


def time_statements(folder: Path) -> None:
    rng, names = random.Random(0), [f"{number}.pdf" for number in range(12)]
    labels = {name: statement(folder / name, rng.randint(5, 50), rng) for name in names}
    table = ItemTable(HEADINGS, labels, ItemShape("file", HEADINGS))
    items = learn_items(table, {name: read_document(folder / name) for name in names}).items
    for pages in (10, 100):
        rows = statement(folder / "long.pdf", pages * ROWS_ON_PAGE, rng)
        document, start = read_document(folder / "long.pdf"), time.process_time()
        cells = items.fill(Text(document))
        each = 1000 * (time.process_time() - start) / pages
        is_right = [cell.text for cell in cells] == [cell for row in rows for cell in row.values()]
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{len(rows)} rows: {each:.0f} ms a page, {memory:.2f} GB, all right: {is_right}")


def score_set(folder: Path, part: str) -> None:
    table, start = (
        read_field_table(folder / "train-items.csv", folder / "train"),
        time.process_time(),
    )
    fields = learn_table(table, Adaptation(without=("reader",))).fields
    print(f"learning: {time.process_time() - start:.0f} core-seconds")
    true = read_field_table(folder / f"{part}-items.csv", folder / part)
    documents, start = list(true.documents.values()), time.process_time()
    filled = fields.fill(documents, None)
    pages = sum(len(document.page_starts) or 1 for document in documents)
    print(f"filling: {1000 * (time.process_time() - start) / pages:.0f} ms a page")
    rows = [row_of(fields, own.name, cells) for own, cells in zip(documents, filled, strict=True)]
    print(score_tables(true, rows)["items"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--part", default="pool")
    options = parser.parse_args()
    if options.folder:
        score_set(options.folder, options.part)
    with tempfile.TemporaryDirectory() as scratch:
        time_statements(Path(scratch))
