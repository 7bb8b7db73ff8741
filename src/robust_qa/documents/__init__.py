"""A file in; its text, with pages and places, out."""

from robust_qa.documents.document import Document, Failure
from robust_qa.documents.files import find_documents, read_document, read_documents

__all__ = ["Document", "Failure", "find_documents", "read_document", "read_documents"]
