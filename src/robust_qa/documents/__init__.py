"""Read PDF, Word, HTML, Markdown and text files."""

from robust_qa.documents.document import Document, Failure
from robust_qa.documents.files import find_documents, read_document, read_documents

__all__ = [
    "Document",
    "Failure",
    "find_documents",
    "read_document",
    "read_documents",
]
