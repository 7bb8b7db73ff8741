"""Tell which column, or which key of a JSON object, plays which role."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from robust_qa.errors import UserError
from robust_qa.files.headings import DOCUMENT_HEADINGS, QUESTION_HEADINGS, name_key
from robust_qa.files.reading import Unreadable
from robust_qa.questions.labels.notes import Kind, Note
from robust_qa.task.examples import encodable, name_some

# As `name_key` spells them. Of two names for one role, the earlier wins.
SYNONYMS = {
    "question": QUESTION_HEADINGS,
    "context": "context contexts contexttext passage passages passagetext paragraph paragraphs "
    "paragraphtext documenttext document doc article story content body text",
    "answer": "answers answer answertext answerstext answertexts goldanswer goldanswers "
    "correctanswer expectedanswer groundtruth answerspan gold span a text label response",
    "start": "answerstart answersanswerstart answerstarts answersstart answeroffset start "
    "startindex startidx startchar charstart startoffset startposition startpos offset",
    "end": "answerend answersanswerend answersend end endindex endidx endchar charend endoffset",
    "id": "id qid questionid qaid exampleid uid uuid identifier documentid",
    "title": "title documenttitle articletitle",
    "document": DOCUMENT_HEADINGS,
    "unanswerable": "isimpossible impossible unanswerable isunanswerable noanswer",
    "status": "status",
    "annotator": "annotator annotatorid annotatorname annotatedby labeler labeller rater workerid",
}
USUAL_NAMES = {role: role for role in SYNONYMS} | {"start": "answer_start", "end": "answer_end"}
_VAGUE_CONTEXT = {"document", "doc", "article", "story", "content", "body", "text"}
_ROLE_ALIASES = {"passage": "context", "answers": "answer", "answerstart": "start"}
_NUMBERED = re.compile(r"answers?(text)?\d+(text)?")
_NUMBERED_START = re.compile(r"(answers?)?\d*(answer)?start\d*")


def match_roles(
    names: Sequence[str], mapped: Mapping[str, str], roles: Iterable[str] = SYNONYMS
) -> dict[str, int]:
    """The index of each role's column: the one that the user mapped, or else a usual name's."""
    spelled = [name_key(name) for name in names]
    of = {}
    for role, name in mapped.items():
        if name in names:
            of[role] = names.index(name)
        elif name_key(name) and name_key(name) in spelled:
            of[role] = spelled.index(name_key(name))
    free = {name: i for i, name in reversed(list(enumerate(spelled))) if i not in of.values()}
    for role in roles:
        known = next((name for name in SYNONYMS[role].split() if name in free), None)
        if known and role not in of:
            of[role] = free.pop(known)
    return of


@dataclass(frozen=True)
class Positions:
    """Where each role is in a row. Answers and their starts may fill several columns."""

    names: tuple[str, ...]
    of: dict[str, int]
    answers: list[tuple[int, int | None]]
    lists_answers: bool  # under SQuAD's name, `answers`


class Columns:
    """The user's mapping of roles to names, applied to each header of one file."""

    def __init__(self, mapped: Mapping[str, str]) -> None:
        self._mapped = {_role(role): name for role, name in mapped.items()}
        self._headers: dict[tuple[str, ...], Positions] = {}
        # JSON has a header in every row.
        self._match = lru_cache(maxsize=256)(partial(match_roles, mapped=self._mapped))

    def mapped(self, role: str) -> str | None:
        return self._mapped.get(role)

    def name_of(self, role: str, names: tuple[str, ...]) -> str | None:
        index = self._match(names).get(role)
        return None if index is None else names[index]

    def is_header(self, names: Sequence[str]) -> bool:
        return {"question", "context"} <= self._match(tuple(names)).keys()

    def roles_among(self, names: Sequence[str]) -> int:
        return len(self._match(tuple(names)))

    def positions(self, names: tuple[str, ...], place: str) -> Positions:
        if names not in self._headers:
            of = self._match(names)
            if not self.is_header(names):
                raise self.missing(names, place)
            self._refuse_rivals(names, of, place)
            lists_answers = "answer" in of and "answers" in name_key(names[of["answer"]])
            self._headers[names] = Positions(
                names, of, self._answer_columns(names, of), lists_answers
            )
        return self._headers[names]

    def missing(self, names: Sequence[str], place: str) -> Unreadable:
        found = self._match(tuple(names))
        roles = [role for role in ("question", "context") if role not in found]
        wanted = [repr(self._mapped[role]) if role in self._mapped else role for role in roles]
        options = " ".join(f"--column {role}=NAME" for role in roles)
        return Unreadable(
            f"{place} has no {' and no '.join(wanted)} among its columns ({_listed(names)}); "
            f"add what is missing or map it with {options}"
        )

    def require_mapped_names(self) -> None:
        seen = {name_key(name) for names in self._headers for name in names}
        for role, name in self._mapped.items():
            if name_key(name) not in seen:
                raise Unreadable(
                    f"it has no column {name!r}; give --column {role}=NAME one of "
                    f"{_listed(next(iter(self._headers), ()))}"
                )

    def passage_name(self) -> str:
        """Of the first header that was read."""
        first = next(iter(self._headers.values()))
        return first.names[first.of["context"]]

    def notes(self) -> list[Note]:
        """Labels under an unknown name would otherwise pass for an unlabelled file."""
        if any(positions.answers for positions in self._headers.values()):
            return []
        unused = [
            name
            for names, positions in self._headers.items()
            for index, name in enumerate(names)
            if name.strip() and index not in positions.of.values()
        ]
        advice = (
            f"no column holds answers; if one of {_listed(unused)} does, "
            "map it with --column answer=NAME"
        )
        return [Note("", Kind.FILE, advice)] if unused else []

    def _refuse_rivals(self, names: Sequence[str], of: dict[str, int], place: str) -> None:
        taken = {index for role, index in of.items() if role != "document"}
        unused = [name for index, name in enumerate(names) if index not in taken]
        for role in ("question", "context", "id"):
            if role in of and any(_same(name, names[of[role]]) for name in unused):
                raise Unreadable(f"{place} has two columns named {names[of[role]]!r}; rename one")
        # Beside `text`, a column called `document` may well hold file names.
        passage = names[of["context"]]
        rival = next((name for name in unused if name_key(name) in _VAGUE_CONTEXT), None)
        if rival and name_key(passage) in _VAGUE_CONTEXT and "context" not in self._mapped:
            raise Unreadable(
                f"either {passage!r} or {rival!r} in {place} could be the passage; "
                "choose with --column context=NAME"
            )

    def _answer_columns(
        self, names: Sequence[str], of: dict[str, int]
    ) -> list[tuple[int, int | None]]:
        answers = [of["answer"]] if "answer" in of else []
        starts = [of["start"]] if "start" in of else []
        for index, name in enumerate(names):
            if index in of.values() or "answer" in self._mapped:
                continue
            if _NUMBERED.fullmatch(name_key(name)) or (answers and _same(name, names[answers[0]])):
                answers.append(index)
            elif _NUMBERED_START.fullmatch(name_key(name)):
                starts.append(index)
        return [(index, starts[n] if n < len(starts) else None) for n, index in enumerate(answers)]


def _role(name: str) -> str:
    role = _ROLE_ALIASES.get(name_key(name), name_key(name))
    if role not in SYNONYMS:
        raise UserError(f"A column cannot play the role {name!r}; use {', '.join(SYNONYMS)}.")
    return role


def _same(name: str, other: str) -> bool:
    return name.strip().casefold() == other.strip().casefold()


def _listed(names: Sequence[str]) -> str:
    short = (encodable(" ".join(name[:40].split())) for name in dict.fromkeys(names))
    return name_some(filter(None, short), most=30) or "none"
