"""Processor time and accuracy of OCR, beside Tesseract's, on one core.

A full page from each of a folder's PDFs is made to look scanned: grey, crooked, blurred and
grainy, at 200 pixels to the inch. Each program reads all pages in one process, start-up included.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

from robust_qa.documents import read_document

FULL_PAGE = 2500  # characters
READ = """
import sys
from robust_qa.documents import find_documents, read_documents
print(*(page.text for page in read_documents(find_documents(sys.argv[1:]))), sep="\\f")
"""


def full_pages(folder: Path) -> Iterator[pypdfium2.PdfPage]:
    for path in sorted(folder.glob("*.pdf")):
        document = read_document(path)
        for number in range(1, len(document.page_starts) + 1):
            start, end = document.page_range(number)
            if end - start > FULL_PAGE and number not in document.scanned_pages:
                yield pypdfium2.PdfDocument(path)[number - 1]
                break


def scan(page: pypdfium2.PdfPage, path: Path, random: np.random.Generator) -> None:
    picture = page.render(200 / 72, grayscale=True).to_pil()
    picture = picture.rotate(random.uniform(-0.7, 0.7), Image.Resampling.BICUBIC, fillcolor=255)
    greys = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.5)))
    greys = 0.92 * greys + random.normal(8, 5, greys.shape)
    Image.fromarray(greys.clip(0, 255).astype(np.uint8)).save(path, quality=70, dpi=(200, 200))


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", text))


def measure(command: list[str], truths: list[str]) -> str:
    settings = os.environ | {"OMP_THREAD_LIMIT": "1", "ROBUST_QA_NO_CACHE": "1"}
    began = sum(os.times()[2:4])
    output = subprocess.check_output(command, env=settings, stderr=subprocess.DEVNULL, text=True)
    seconds = sum(os.times()[2:4]) - began
    pages = zip(truths, output.split("\f"), strict=False)
    right = sum((words(truth) & words(read)).total() for truth, read in pages)
    share = right / sum(words(truth).total() for truth in truths)
    return f"{seconds / len(truths):.2f} s a page, {share:.2%} of the words"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of PDFs with text")
    parser.add_argument("--pages", type=int, default=20)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    random, truths, scans = np.random.default_rng(0), [], []
    with tempfile.TemporaryDirectory() as folder:
        for number, page in enumerate(islice(full_pages(arguments.folder), arguments.pages)):
            truths.append(page.get_textpage().get_text_range())
            scans.append(f"{folder}/{number}.jpg")
            scan(page, Path(scans[-1]), random)
        (listed := Path(folder, "pages.txt")).write_text("\n".join(scans))
        print("robust-qa:", measure([sys.executable, "-c", READ, *scans], truths))
        print("Tesseract:", measure(["tesseract", str(listed), "-"], truths))


if __name__ == "__main__":
    main()
