"""Time and peak memory of `robust-qa answer` for ten questions over folders of 20-page PDFs.

The PDFs are printed once, with LibreOffice, from the passages of a file such as COVID-QA.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import pypdfium2
from documents_printing import print_docx, print_pdfs, tidied

from robust_qa.questions.labels import read_examples

DOCUMENTS, PAGES = 100, 20
CHARACTERS = 75_000  # more than fill the pages
QUESTIONS = """\
What was the aim of the study?
Which virus was studied?
How many patients took part?
In which country were the samples collected?
How were the samples stored?
Which statistical software was used?
Who approved the study?
Who funded the work?
What was the mortality rate?
What is the main limitation of the study?
"""


def print_folder(source: Path, folder: Path) -> None:
    passages = list(dict.fromkeys(tidied(e.context) for e in read_examples(source).examples))
    for number in range(DOCUMENTS):
        text = "\n".join(passages[number:] + passages[:number])
        print_docx(text[:CHARACTERS], folder / f"{number:03}.docx")
    print_pdfs(folder.glob("*.docx"), folder)
    for path in folder.glob("*.pdf"):
        pdf = pypdfium2.PdfDocument(path.read_bytes())
        while len(pdf) != PAGES:
            pdf.del_page(PAGES)
        pdf.save(path)
    (folder / "questions.txt").write_text(QUESTIONS)


def measure(model: str, folder: Path, count: int) -> None:
    command = [sys.executable, "-m", "robust_qa", "answer", folder / "questions.txt"]
    command += [f"--documents={path}" for path in islice(sorted(folder.glob("*.pdf")), count)]
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as cache:  # or the answers of the last run would be used
        command += ["--model", model, "--out", folder / "answers.xlsx"]
        process = subprocess.Popen(command, env=os.environ | {"ROBUST_QA_CACHE": cache})
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{count} PDFs: {time.perf_counter() - began:.0f} s, {megabytes:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the folder of an export")
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path, help="where the PDFs are kept")
    parser.add_argument("--sizes", type=int, nargs="*", default=[25, DOCUMENTS])
    options = parser.parse_args()
    if not (options.folder / "questions.txt").exists():
        options.folder.mkdir(parents=True, exist_ok=True)
        print_folder(options.source, options.folder)
    for count in options.sizes:
        measure(options.model, options.folder, count)


if __name__ == "__main__":
    main()
