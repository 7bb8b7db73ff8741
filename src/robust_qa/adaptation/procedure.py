"""`adapt`: read the labels, fit a reader, and save it with its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.adaptation import outputs, retest
from robust_qa.adaptation.fitting import learn
from robust_qa.adaptation.inputs import listed, read_labels
from robust_qa.adaptation.report import report_page
from robust_qa.analysis.gains import gain_table
from robust_qa.documents.files import Paths
from robust_qa.fields.fit import are_fields
from robust_qa.files.atomic import replacing_file
from robust_qa.finetuning.budget import Budget
from robust_qa.finetuning.fitted import Findings
from robust_qa.finetuning.settings import Adaptation
from robust_qa.model.fast_form import fast_form
from robust_qa.reader import Reader


@dataclass
class Adapted:
    model: Path
    report: Path
    findings: Findings
    device: str | None
    export_loss: dict[str, float] | None = None
    test: pd.DataFrame | None = None  # the scores on the test labels, if there were any

    @cached_property
    def reader(self) -> Reader:
        return Reader.load(self.model, device=self.device)

    @property
    def estimate(self) -> pd.Series:
        """F1 on held-out labels: `before`, `after`, and the `gain` from `low` to `high`.

        For a table, `before` is that of giving each column its commonest value.
        """
        if "estimate" in self.findings.choice:
            return pd.Series(self.findings.choice["estimate"])
        return gain_table(self.findings.held_out).iloc[0]

    @property
    def summary(self) -> str:
        tested = "" if self.test is None else f" {retest.in_words(self.test)}"
        return self.findings.choice["summary"] + tested


def adapt(
    data: Any,
    out: str | Path,
    *,
    documents: Paths | None = None,
    model: str | Path | Sequence[str | Path] = (),
    test: Any = None,
    minutes: float | None = None,
    onnx: bool | None = None,
    device: str | None = None,
    columns: Mapping[str, str] | None = None,
    no_answer: Sequence[str] = (),
    settings: Adaptation = Adaptation(),  # noqa: B008
    report: bool = True,
) -> Adapted:
    """Adapt a reader to labelled questions: one or several paths, dicts, or a DataFrame.

    With `documents`, the labels are a table with a row for each document and a column for each
    field. It writes `out`/model and `out`/report.html. The same call resumes after a kill.
    """
    budget = Budget.of(minutes, onnx, device)
    settings = settings.starting_from([str(name) for name in listed(model)])
    read = partial(
        read_labels, documents=documents, columns=columns or {}, no_answer=listed(no_answer)
    )
    folder, unseen = Path(out).expanduser().resolve(), None
    examples, table = read(data, elsewhere=() if test is None else None)
    if test is not None:
        tested = read(test, elsewhere=table.documents if table else ())
        unseen = retest.unseen_labels(*tested, examples, table)
    with outputs.claimed(folder, settings.starts) as store:
        budget = replace(budget, store=store)
        if onnx:
            outputs.require_exportable_starts(settings.starts)
        if table and (table.items or are_fields(examples)):
            fitted = learn(replace(table, examples=examples), settings, device, budget)
        else:
            fitted = learn(examples, settings, device, budget)
        adapted = Adapted(folder / outputs.MODEL, folder / outputs.REPORT, fitted.findings, device)
        adapted.export_loss = outputs.save_model(fitted, folder, store, budget.exports)
        start = fitted.weights.start.folder if fitted.weights else adapted.model
        del fitted  # and its weights
        if unseen:  # by what the commands will answer with
            served = fast_form(adapted.model, device, wait=False)
            load_start = partial(Reader.load, start, device=device)
            adapted.test = retest.scores_on(unseen, load_start, Reader.load(served, device=device))
        if report:
            page = report_page(
                examples,
                **vars(adapted.findings),
                model=Path(out) / outputs.MODEL,
                export=adapted.export_loss,
                test=adapted.test,
            )
            with replacing_file(adapted.report) as draft:
                draft.write_text(page, encoding="utf-8")
    return adapted
