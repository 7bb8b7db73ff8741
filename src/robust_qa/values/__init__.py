"""Find a table's values in documents by their meaning, and write new ones in the table's form."""

from robust_qa.values.counting import cell_counts
from robust_qa.values.dates import DateKind
from robust_qa.values.durations import DurationKind
from robust_qa.values.kind import Kind, Reading
from robust_qa.values.learning import kind_name, learn_kind, located, stored_kind
from robust_qa.values.numbers import NumberKind

__all__ = ["DateKind", "DurationKind", "Kind", "NumberKind", "Reading"]
__all__ += ["cell_counts", "kind_name", "learn_kind", "located", "stored_kind"]
