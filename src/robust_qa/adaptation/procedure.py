"""`adapt`: the one procedure behind the command, the Python call and both kinds of study."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.adaptation import outputs, retest
from robust_qa.adaptation.candidates import Candidate, candidates_of, longer_candidates
from robust_qa.adaptation.card import model_card
from robust_qa.adaptation.choice import Outcome, choose, outcome, with_fixed_blend
from robust_qa.adaptation.export import export_model
from robust_qa.adaptation.findings import Findings, findings_of
from robust_qa.adaptation.folds import Questions
from robust_qa.adaptation.gains import gain_table
from robust_qa.adaptation.plan import make_plan
from robust_qa.adaptation.report import report_page
from robust_qa.adaptation.settings import Adaptation
from robust_qa.adaptation.starts import Machine, Start
from robust_qa.adaptation.trials import cross_validate
from robust_qa.answering.reader import Reader
from robust_qa.files.atomic import replacing_file
from robust_qa.labels import examples_from_rows
from robust_qa.labels.inputs import read_inputs
from robust_qa.task.examples import Example

log = logging.getLogger(__name__)


@dataclass
class Adapted:
    model: Path
    report: Path
    findings: Findings
    device: str | None
    export_loss: dict[str, float] | None = None
    test: pd.DataFrame | None = None  # before and after on the test questions, if there were any

    @cached_property
    def reader(self) -> Reader:
        return Reader.load(self.model, device=self.device)

    @property
    def estimate(self) -> pd.Series:
        """F1 on held-out questions: `before`, `after`, and the `gain` from `low` to `high`."""
        return gain_table(self.findings.held_out).iloc[0]

    @property
    def summary(self) -> str:
        tested = "" if self.test is None else f" {retest.in_words(self.test)}"
        return self.findings.choice["summary"] + tested


def adapt(
    data: Any,
    out: str | Path,
    *,
    model: str | Path | Sequence[str | Path] = (),
    test: Any = None,
    minutes: float | None = None,
    onnx: bool = False,
    device: str | None = None,
    columns: Mapping[str, str] | None = None,
    no_answer: Sequence[str] = (),
    settings: Adaptation = Adaptation(),  # noqa: B008
    report: bool = True,
) -> Adapted:
    """Adapt a reader to labelled questions: one or several paths, dicts, or a DataFrame.

    It writes `out`/model and `out`/report.html. The same call resumes after a kill.
    """
    read = partial(_examples, columns=columns, no_answer=_listed(no_answer))
    out, examples = Path(out).expanduser().resolve(), read(data)
    unseen = [] if test is None else retest.unseen_questions(read(test), examples)
    names = tuple(dict.fromkeys(map(str, _listed(model)))) or settings.starts
    with outputs.claimed(out, names) as store:
        machine = Machine(store, device, settings.predicting.fast_prediction)
        starts, plan = make_plan(examples, replace(settings, starts=names), minutes, onnx, machine)
        questions = Questions.cut(examples, plan)
        outcomes = _search(starts, plan, questions, machine)
        chosen = choose(outcomes, questions.table)
        if plan.fixed_blend is not None:
            chosen = with_fixed_blend(chosen, plan)
        findings, final = findings_of(outcomes, chosen, questions), chosen.trial.final

        adapted = Adapted(out / outputs.MODEL, out / outputs.REPORT, findings, device)
        card = model_card(findings.choice, final.recipe)
        outputs.save_model(final, chosen.settings, card, adapted.model)
        if onnx:
            adapted.export_loss = export_model(final, card, out, questions.labelled)
        elif (out / outputs.EXPORT).exists():
            log.warning("%s is from an earlier run; renew it with --onnx.", out / outputs.EXPORT)
        if unseen:
            before = Reader.load(starts[0].folder, device=device)
            adapted.test = retest.gains_on(unseen, before, adapted.reader)
        if report:
            page = report_page(
                examples, **vars(findings), export=adapted.export_loss, test=adapted.test
            )
            with replacing_file(adapted.report) as draft:
                draft.write_text(page, encoding="utf-8")
    return adapted


def _search(
    starts: list[Start], plan: Adaptation, questions: Questions, machine: Machine
) -> list[Outcome]:
    def tried(start: Start, candidates: list[Candidate]) -> list[Outcome]:
        trials = cross_validate(start, candidates, questions, machine)
        return [outcome(trial, questions) for trial in trials]

    outcomes = [o for start in starts for o in tried(start, candidates_of(start.name, plan))]
    # Longer training takes four times as long, and mostly overfits, so it needs firm evidence.
    leader = choose(outcomes, questions.table, far_errors=2).trial.candidate
    if longer := longer_candidates(leader, plan):
        log.info("The finetuned weights clearly lead, so longer training is tried too.")
        outcomes += tried(next(start for start in starts if start.name == leader.start), longer)
    return outcomes


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def _examples(data: Any, columns: Mapping[str, str] | None, no_answer: list[str]) -> list[Example]:
    if not isinstance(data, pd.DataFrame | Mapping):
        data = _listed(data)
        if data and all(isinstance(row, str | os.PathLike) for row in data):
            return read_inputs([Path(path).expanduser() for path in data], columns or {}, no_answer)
        if data and all(isinstance(row, Example) for row in data):
            return data
    return examples_from_rows(data, columns, no_answer)
