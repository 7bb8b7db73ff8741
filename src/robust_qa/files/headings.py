"""Know a column's heading however it is typed."""

import re
from functools import lru_cache

# As `name_key` spells them.
QUESTION_HEADINGS = "question questions questiontext query q prompt metaquestion"
DOCUMENT_HEADINGS = "document documents documentname doc file files filename path pdf"
_WRAPPER_OR_REMARK = re.compile(r"^(?:data|fields)\.|(?<=\S)\s*\([^()]*\)\s*$")


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """`Answer Start`, `answer_start`, `answerStart*` and `Answer start (optional)` are one name."""
    return "".join(filter(str.isalnum, _WRAPPER_OR_REMARK.sub("", name[:200]).casefold()))
