"""The work that the page never waits for: reading ahead, proposing, and learning from labels."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from threading import Condition, Thread

from robust_qa.errors import UserError
from robust_qa.fields.column import Column
from robust_qa.fields.reading import question_for
from robust_qa.reader import Reader
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Example
from robust_qa.values import Kind, learn_kind
from robust_qa.web.review.labels import key_of
from robust_qa.web.review.proposals import Proposal, field_proposals, question_proposal
from robust_qa.web.review.sources import Item
from robust_qa.web.review.worklist import Worklist

log = logging.getLogger(__name__)

FEWEST_DOCUMENTS = 4  # that a field is learned from
MOST_DOCUMENTS = 48  # the latest, so that a refit stays a matter of seconds
_AHEAD = 2  # documents whose proposals are kept ready
_SHOW_THE_FORM = 8  # labels, from which a column's form is told until its field is learned


class Background:
    def __init__(
        self, worklist: Worklist, load_reader: Callable[[], Reader], is_adapted: bool = False
    ) -> None:
        self.worklist, self._load_reader = worklist, load_reader
        self.reader: Reader | None = None
        self.is_adapted = is_adapted  # the reader's own fields know more than a refit would
        self.can_learn = all(map(find_spec, ("scipy", "pandas", "torch")))
        self.is_learning = False
        self.refit_seconds: list[float] = []
        self.error: BaseException | None = None
        self._changed, self._stopped = Condition(), False
        self._proposals: dict[str, tuple[Column | None, Proposal]] = {}  # with what made each
        self._position = worklist.resumed_after()
        self._open: Item | None = None
        self._shown: dict[str, Proposal] = {}  # of the open item; these never change
        self._wants_all = False
        self._learned_from: list[Example] = []
        self._refit_is_due = False
        # Labels from before are learned first, unless their documents take long to read.
        self._is_catching_up = len(worklist.source.in_table) <= MOST_DOCUMENTS

    @contextmanager
    def running(self, on_error: Callable[[], None] = lambda: None) -> Iterator[None]:
        """`on_error` should end the block. The error is then raised."""

        def run(work: Callable[[], None]) -> None:
            try:
                work()
            except Exception as error:
                self.error = self.error or error
                on_error()

        jobs = self._keep_proposing, self._keep_learning, self._read_all
        threads = [Thread(target=run, args=(job,), daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            with self._changing():
                self._stopped = True
            threads[0].join()  # a model's library may crash if Python ends under it
            if self.error:
                raise self.error

    def open(self, item: Item | None, wants_all: bool) -> None:
        """The person looks at `item`, or at the grid. `wants_all` asks for every proposal."""
        with self._changing():
            if item is not self._open:
                self._shown = {}
                self.refit()
            self._open, self._position, self._wants_all = item, item or self._position, wants_all

    def propose_all(self) -> None:
        with self._changing():
            self._wants_all = True

    def refit(self) -> None:
        with self._changing():
            if self.can_learn and self._lessons() != self._learned_from:
                self._refit_is_due = self.is_learning = True

    def shown(self, cell: str, question: str) -> Proposal | None:
        """For the open item. An earlier model's proposal is better than a wait."""
        shown = self._shown
        if cell not in shown and (made := self._proposals.get(cell)):
            proposal = made[1].written(self.kind(question))
            is_table = self.worklist.source.fields
            shown[cell] = proposal if is_table else replace(proposal, values=proposal.values[:1])
        return shown.get(cell)

    def latest(self, cell: str) -> Proposal | None:
        return self._proposals[cell][1] if cell in self._proposals else None

    def final(self, cell: str, question: str) -> Proposal | None:
        """None for one that is about to be renewed."""
        return None if self.is_learning or self._is_stale(cell, question) else self.latest(cell)

    def kind(self, question: str) -> Kind:
        if not self.worklist.source.fields:
            return Kind()
        if field := self._field(question):
            return field.kind
        if len(self.worklist.items) < FEWEST_DOCUMENTS:  # their labels stay mere spans
            return Kind()
        own = [e for e in self.worklist.labelled() if e.question == question and e.values]
        return _kind_of(tuple(own[:_SHOW_THE_FORM]))

    def is_busy(self) -> bool:
        return not self.reader or self.is_learning or self._due() is not None

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._changed:
            yield
            self._changed.notify_all()

    def _wait_for(self, condition: Callable[[], object]) -> bool:
        """False once the review has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or condition())
        return not self._stopped

    def _field(self, question: str) -> Column | None:
        return self.reader.fields.named(question) if self.reader and self.reader.fields else None

    def _is_stale(self, cell: str, question: str) -> bool:
        return cell not in self._proposals or self._proposals[cell][0] is not self._field(question)

    def _missing(self, item: Item) -> list[str]:
        """The questions of `item` that need a proposal."""
        if item not in self.worklist.cells:
            return list(item.questions)
        pairs = zip(self.worklist.cells[item], item.questions, strict=False)
        if item is self._open:  # its undecided cells first
            ordered = sorted(pairs, key=lambda pair: bool(self.worklist.label(pair[0])))
            return [question for cell, question in ordered if cell not in self._proposals]
        return [q for cell, q in pairs if not self.worklist.label(cell) and self._is_stale(cell, q)]

    def _due(self) -> Item | None:
        if (item := self._open) and self._missing(item):
            return item
        ahead = 0
        for item in self.worklist.following(self._position):
            if self._missing(item):
                return item
            ahead += not self.worklist.is_finished(item)
            if ahead == _AHEAD and (self.is_learning or not self._wants_all):
                break
        return None

    def _keep_proposing(self) -> None:
        reader = self._load_reader()
        with self._changing():
            self.reader = reader
        while self._wait_for(lambda: not self._is_catching_up and self._due()):
            if item := self._due():
                self._propose(self.reader, item)

    def _propose(self, reader: Reader, item: Item) -> None:
        """For all fields at once, or else for one question, as that takes far longer."""
        try:
            document = self.worklist.document(item)
        except UserError:  # the worklist has noted it
            return
        questions = self._missing(item)
        fields = {
            q: field for q in questions if reader.fields and (field := reader.fields.named(q))
        }
        asked = list(fields) or questions[:1]
        try:
            if fields:
                by_heading = field_proposals(reader, document)
                proposals = [by_heading[column.heading] for column in fields.values()]
            else:
                worded = map(question_for, asked) if self.worklist.source.headings else asked
                proposals = [question_proposal(reader, question, document) for question in worded]
        except UserError as error:
            proposals = [Proposal((), 0.0, True, str(error))] * len(asked)
        for question, proposal in zip(asked, proposals, strict=True):
            self._proposals[key_of(question, document.text)] = fields.get(question), proposal

    def _lessons(self) -> list[Example]:
        if self.is_adapted:
            return []
        examples = self.worklist.labelled()
        texts = list(dict.fromkeys(example.context for example in reversed(examples)))
        latest = set(texts[:MOST_DOCUMENTS])
        examples = [example for example in examples if example.context in latest]
        counts = Counter(example.question for example in examples)
        return [example for example in examples if counts[example.question] >= FEWEST_DOCUMENTS]

    def _keep_learning(self) -> None:
        self.worklist.take_table(self.worklist.source.table_labels())
        with self._changing():
            self.refit()
            self._is_catching_up &= self.is_learning
        learns = self.can_learn and self.worklist.source.fields and not self.is_adapted
        if not (learns and self._wait_for(lambda: self.reader)):
            return
        from robust_qa.fields.fit import learn_table, with_untrained_reader
        from robust_qa.finetuning.settings import Adaptation

        while self._wait_for(lambda: self._refit_is_due):
            with self._changing():
                self._refit_is_due, self._learned_from = False, self._lessons()
            fields, began = None, time.thread_time()
            try:
                table, quick = FieldTable.of(self._learned_from), Adaptation(without=("reader",))
                fields = with_untrained_reader(learn_table(table, quick).fields)
            except UserError:  # the labels are too few, or none stands in its document
                pass
            except Exception:  # the same labels would end every later review too
                log.exception("These labels could not be learned from. The review goes on.")
            self.refit_seconds.append(time.thread_time() - began)
            with self._changing():
                assert self.reader
                self.reader = replace(self.reader, fields=fields)
                self.is_learning, self._is_catching_up = self._refit_is_due, False

    def _read_all(self) -> None:
        """One at a time, and once the page has its first. Labelled ones go first, to be counted."""
        labelled = {example.document for example in self.worklist.labelled()}
        self._wait_for(lambda: self._open or self._wants_all)
        for item in sorted(self.worklist.source.items, key=lambda item: item.name not in labelled):
            if not self._stopped:
                self.worklist.cells_of(item)


@lru_cache(maxsize=1024)
def _kind_of(examples: tuple[Example, ...]) -> Kind:
    return learn_kind([e.values for e in examples], [e.context for e in examples])
