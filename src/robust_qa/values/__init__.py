"""Find a table's values in documents by their meaning, and write new ones in the table's form."""

from robust_qa.values.counting import cell_counts
from robust_qa.values.kind import Kind, stored_kind
from robust_qa.values.learning import kind_name, learn_kind, located

__all__ = ["Kind", "cell_counts", "kind_name", "learn_kind", "located", "stored_kind"]
