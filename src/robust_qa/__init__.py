"""Fill a table from documents, adapt small question answering models, and study what helps."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robust_qa.adaptation.fitting import fit
    from robust_qa.adaptation.procedure import adapt
    from robust_qa.documents import read_document
    from robust_qa.hf_pipeline import pipeline
    from robust_qa.reader import Reader

__version__ = "0.6.0"
__all__ = ["Reader", "adapt", "fit", "pipeline", "read_document"]
_HOMES = {
    "Reader": "reader",
    "adapt": "adaptation.procedure",
    "fit": "adaptation.fitting",
    "pipeline": "hf_pipeline",
    "read_document": "documents",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `robust-qa --help` does not wait for numpy.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
