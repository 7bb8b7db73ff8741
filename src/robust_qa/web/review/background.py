"""The work that the page never waits for: reading ahead, proposing, and learning from labels."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from threading import Condition, Thread

from robust_qa.documents import Document
from robust_qa.errors import UserError
from robust_qa.fields.column import Column
from robust_qa.fields.computed import Computed
from robust_qa.fields.constant import Constant
from robust_qa.fields.filling import row_of
from robust_qa.fields.items.model import Items
from robust_qa.fields.listed import Listed
from robust_qa.fields.model import Fields
from robust_qa.fields.reading import question_for
from robust_qa.reader import Reader
from robust_qa.tables.cells import Cell, Value
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Example
from robust_qa.values import Kind, learn_kind
from robust_qa.web.review.corrections import is_yes_or_no
from robust_qa.web.review.labels import key_of
from robust_qa.web.review.line_items import in_rows, items_proposal
from robust_qa.web.review.proposals import (
    commonest_answer,
    field_proposals,
    in_form,
    never_empty,
    question_proposal,
)
from robust_qa.web.review.sources import Item
from robust_qa.web.review.worklist import Worklist

log = logging.getLogger(__name__)

FEWEST_DOCUMENTS = 4  # that a field is learned from
MOST_DOCUMENTS = 48  # the latest, so that a refit stays a matter of seconds
_GROWTH = 1.5  # of the labelled documents, at which line items are learned anew; it takes minutes
_AHEAD = 2  # documents whose proposals are kept ready
_SHOW_THE_FORM = 8  # labels, from which a column's form is told until its field is learned
_NO_FIELDS = Fields({}, {}, ())
_NOT_LEARNED = "The model has not learned this yet, so it proposes nothing."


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
        self._proposals: dict[str, tuple[object, Cell]] = {}  # with what made each
        self._position = worklist.resumed_after()
        self._open: Item | None = None
        self._shown: dict[str, Cell] = {}  # of the open item; these never change
        self._wants_all = False
        self._learned_from: list[Example] = []
        self._refit_is_due = False
        self._items_due_at = float(FEWEST_DOCUMENTS)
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

        jobs = self._keep_proposing, self._keep_learning, self._keep_learning_items, self._read_all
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
            self.worklist.forget_changed()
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

    def shown(self, cell: str, question: str) -> Cell | None:
        """For the open item. An earlier model's proposal is better than a wait."""
        shown = self._shown
        if cell not in shown and cell in self._proposals:
            shown[cell] = self._proposal(cell, question)
        return shown.get(cell)

    def latest(self, cell: str) -> Cell | None:
        return self._proposals[cell][1] if cell in self._proposals else None

    def final(self, cell: str, question: str, with_values: bool = True) -> Cell | None:
        """None for one that is about to be renewed. Its mark alone is much quicker to get."""
        if self.is_learning or self._is_stale(cell, question):
            return None
        return self._proposal(cell, question) if with_values else self.latest(cell)

    def answers(self, question: str) -> list[str]:
        """Those of a judged column, in an order that a refit keeps. A blank one comes last."""
        answers = getattr(field := self._field(question), "answers", ())
        if not field and not self.worklist.source.columns(question):
            given = {value for values in self._labels(question) for value in values}
            answers = given if all(map(is_yes_or_no, given)) else ()
        return sorted(answers, key=lambda answer: (not answer, answer.casefold()))

    def has_other_words(self, question: str) -> bool:
        """Whether a proposal's words are only its grounds, and not where its value stands."""
        return isinstance(self._field(question), Computed | Constant)

    def spelled(self, question: str, values: list[Value]) -> list[Value]:
        """A name that the table has, as it has it."""
        field, cell = self._field(question), Cell("", question, tuple(values))
        return (
            list(field.respelled(cell).values) if values and isinstance(field, Listed) else values
        )

    def _labels(self, question: str) -> list[tuple[str, ...]]:
        return [example.values for example in self.worklist.labelled(question)]

    def _proposal(self, cell: str, question: str) -> Cell:
        column, made = self._proposals[cell]
        if not self.worklist.source.fields:
            return replace(made, values=made.values[:1])
        if not column and self.answers(question):
            return commonest_answer(made, self._labels(question))
        return made if column else in_form(made, self.kind(question))

    def kind(self, question: str, slot: int = 0) -> Kind:
        """Of line items, that of the column in which this `slot` of their values lies."""
        field, columns = self._field(question), self.worklist.source.columns(question)
        if not self.worklist.source.fields:
            return Kind()
        if isinstance(field, Items):
            return field.kinds.get(columns[slot % len(columns)], Kind())
        if field:
            return field.kind
        if len(self.worklist.items) < FEWEST_DOCUMENTS:  # their labels stay mere spans
            return Kind()
        own = [example for example in self.worklist.labelled(question) if example.values]
        part = slice(slot % len(columns), None, len(columns)) if columns else slice(None)
        return _kind_of(tuple((e.values[part], e.context) for e in own[:_SHOW_THE_FORM]))

    def is_busy(self) -> bool:
        return bool(not self.reader or self.is_learning or self._due() or self._item_lessons())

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

    def _field(self, question: str) -> Column | Items | None:
        if not (fields := self.reader and self.reader.fields):
            return None
        return fields.items if self.worklist.source.columns(question) else fields.named(question)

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
                self._propose(item)

    def _propose(self, item: Item) -> None:
        """For all fields at once, or else for one question, as that takes far longer."""
        try:
            document = self.worklist.document(item)
        except UserError:  # the worklist has noted it
            return
        questions, source = self._missing(item), self.worklist.source
        with self._changed:  # or a refit could come between the two
            reader, fields = self.reader, {q: own for q in questions if (own := self._field(q))}
        assert reader
        asked = list(fields) or questions[:1]
        try:
            if fields and reader.fields:
                cells = field_proposals(reader, document, self.is_adapted)
                row = row_of(reader.fields, item.name, cells)
                proposals = [
                    items_proposal(item.name, [one.cells for one in row.items], source.columns(q))
                    if isinstance(field, Items)
                    else row.cells[field.heading]
                    for q, field in fields.items()
                ]
            elif not source.headings:
                proposals = [question_proposal(reader, question, document) for question in asked]
            elif not reader.predict or any(map(source.columns, asked)):
                check = not self.is_adapted  # as `answer` leaves such a column without a mark
                proposals = [Cell(item.name, q, check=check, reason=_NOT_LEARNED) for q in asked]
            else:
                proposals = [question_proposal(reader, question_for(q), document) for q in asked]
        except UserError as error:
            proposals = [Cell(item.name, question, reason=str(error)) for question in asked]
        for question, cell in zip(asked, proposals, strict=True):
            cell = cell if self.is_adapted else never_empty(cell, self._labels(question))
            if (mark := source.marks.get((item.name, question))) is not None:
                cell = replace(cell, check=True, reason=mark or cell.reason)
            self._proposals[key_of(question, document.text)] = fields.get(question), cell

    def _lessons(self) -> list[Example]:
        if self.is_adapted:
            return []
        examples = [
            e for e in self.worklist.labelled() if not self.worklist.source.columns(e.question)
        ]
        texts = list(dict.fromkeys(example.context for example in reversed(examples)))
        latest = set(texts[:MOST_DOCUMENTS])
        examples = [example for example in examples if example.context in latest]
        counts = Counter(example.question for example in examples)
        return [example for example in examples if counts[example.question] >= FEWEST_DOCUMENTS]

    def _item_lessons(self) -> list[Example]:
        """None until there are enough new ones."""
        source, learns = self.worklist.source, self.can_learn and not self.is_adapted
        examples = self.worklist.labelled(source.fields[-1]) if learns and source.line_items else []
        return examples if len(examples) >= self._items_due_at else []

    def _documents(self, lessons: Sequence[Example]) -> dict[str, Document]:
        names, documents = {example.document for example in lessons}, {}
        for item in (item for item in self.worklist.source.items if item.name in names):
            with suppress(UserError):
                documents[item.name] = self.worklist.document(item)
        return documents

    def _keep_learning(self) -> None:
        self.worklist.take_table(self.worklist.source.table_labels())
        with self._changing():
            self.refit()
            self._is_catching_up &= self.is_learning
        learns = self.can_learn and self.worklist.source.fields and not self.is_adapted
        if not (learns and self._wait_for(lambda: self.reader)):
            return
        from robust_qa.fields.fit import learn_table
        from robust_qa.finetuning.settings import Adaptation

        while self._wait_for(lambda: self._refit_is_due):
            with self._changing():
                self._refit_is_due, self._learned_from = False, self._lessons()
            fields, began = _NO_FIELDS, time.thread_time()
            with _unless_unlearnable():
                table = FieldTable.of(self._learned_from)
                table = replace(table, documents=self._documents(self._learned_from))
                fields = learn_table(table, Adaptation(without=("reader",))).fields
            self.refit_seconds.append(time.thread_time() - began)
            with self._changing():
                assert self.reader
                items = self.reader.fields.items if self.reader.fields else None
                self.reader = replace(self.reader, fields=replace(fields, items=items))
                self.is_learning, self._is_catching_up = self._refit_is_due, False

    def _keep_learning_items(self) -> None:
        """Apart from the other fields, which would wait for it."""
        while self._wait_for(lambda: self.reader and self._item_lessons()):
            from robust_qa.fields.items.fit import learn_items

            table, lessons, items = self.worklist.source.line_items, self._item_lessons(), None
            assert table and self.reader
            latest = lessons[-MOST_DOCUMENTS:]
            with _unless_unlearnable():
                rows = {e.document: in_rows(e.values, table.headings) for e in latest}
                items = learn_items(replace(table, rows=rows), self._documents(latest)).items
            with self._changing():
                fields = replace(self.reader.fields or _NO_FIELDS, items=items)
                self.reader = replace(self.reader, fields=fields)
                self._items_due_at = _GROWTH * len(lessons) if items else len(lessons) + 1

    def _read_all(self) -> None:
        """One at a time, and once the page has its first. Labelled ones go first, to be counted."""
        labelled = {example.document for example in self.worklist.labelled()}
        self._wait_for(lambda: self._open or self._wants_all)
        for item in sorted(self.worklist.source.items, key=lambda item: item.name not in labelled):
            if not self._stopped:
                self.worklist.cells_of(item)


@contextmanager
def _unless_unlearnable() -> Iterator[None]:
    try:
        yield
    except UserError:  # the labels are too few, or none stands in its document
        pass
    except Exception:  # the same labels would end every later review too
        log.exception("These labels could not be learned from. The review goes on.")


@lru_cache(maxsize=1024)
def _kind_of(labels: tuple[tuple[tuple[str, ...], str], ...]) -> Kind:
    return learn_kind([list(filter(None, cell)) for cell, _ in labels], [t for _, t in labels])
