"""QA files: the raw corpus, and examples on their way through the pipeline."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from kedro.io import AbstractDataset, DatasetError
from kedro_datasets._typing import TablePreview

from robust_qa.datasets.files import FORMAT, LocalDataset, require_known_format
from robust_qa.documents import find_documents
from robust_qa.studies.corpus import mrqa
from robust_qa.studies.corpus.field_tables import find_tables, with_items
from robust_qa.studies.corpus.layout import find_files
from robust_qa.task.examples import Answer, Example, Status

_PLAIN_FIELDS = [field.name for field in fields(Example) if field.name != "answers"]
# Stored only where they are used, so that other sets keep the bytes that their receipts know.
_OF_DOCUMENTS = "document", "values", "chosen_by_doubt"


class QuestionsDataset(LocalDataset):
    """A list of examples, as Parquet in the flat Hugging Face layout."""

    def save(self, data: Sequence[Example]) -> None:
        columns = {name: [getattr(example, name) for example in data] for name in _PLAIN_FIELDS}
        for name in _OF_DOCUMENTS:
            if not any(columns[name]):
                del columns[name]
        columns["answers"] = [
            {"text": [a.text for a in e.answers], "answer_start": [a.start for a in e.answers]}
            for e in data
        ]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns, metadata={"format": str(FORMAT)}), self.path)

    def load(self) -> list[Example]:
        file = pq.ParquetFile(self.path)
        require_known_format(int(file.schema_arrow.metadata[b"format"]), self.path)
        passages: dict[str, str] = {}  # one string for each passage, however often it is asked
        examples = []
        for batch in file.iter_batches(4096):
            for row in batch.to_pylist():
                row["context"] = passages.setdefault(row["context"], row["context"])
                row["status"] = Status(row["status"])
                row["values"] = tuple(row.get("values", ()))
                answers = row.pop("answers")
                pairs = tuple(map(Answer, answers["text"], answers["answer_start"]))
                examples.append(Example(answers=pairs, **row))
        return examples

    def preview(self, nrows: int = 5) -> TablePreview:
        names = ["domain", "question", "answer", "context"]
        rows = [
            [e.domain, e.question, e.answers[0].text if e.answers else "", e.context[:200]]
            for e in self.load()[:nrows]
        ]
        return TablePreview({"index": list(range(len(rows))), "columns": names, "data": rows})


class CorpusDataset(AbstractDataset):
    """The raw files that a study reads, by name: a folder's, or else MRQA's, downloaded."""

    def __init__(
        self,
        folder: str | None,
        filepath: str,
        splits: Sequence[str],
        domains: Sequence[str],
        mirror: str | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self.folder, self.downloads = Path(folder) if folder else None, Path(filepath)
        self.splits, self.domains, self.mirror = list(splits), list(domains), mirror
        self.metadata = metadata

    def load(self) -> dict[str, Path]:
        if self.folder:
            return find_files(self.folder, self.splits, self.domains)
        files = mrqa.files_for(self.splits, self.domains)
        return mrqa.download(files, self.downloads, self.mirror or mrqa.MRQA_URL)

    def save(self, data: None) -> None:
        raise DatasetError("The corpus is read-only.")

    def identity(self) -> dict[str, str | Path]:
        """MRQA's files are known by their checksums, so that a plan needs no download."""
        if self.folder:
            return dict(self.load())
        return {file.name: file.sha256 for file in mrqa.files_for(self.splits, self.domains)}

    def _exists(self) -> bool:
        return self.folder is not None or all(
            (self.downloads / n).exists() for n in self.identity()
        )

    def _describe(self) -> dict[str, Any]:
        return {"folder": str(self.folder or self.downloads), "splits": self.splits}


class SetsDataset(CorpusDataset):
    """The tables of sets, each of which has its documents in a folder of its own name."""

    def load(self) -> dict[str, Path]:
        assert self.folder
        return find_tables(self.folder, self.splits, self.domains)

    def identity(self) -> dict[str, str | Path]:
        return {
            f"{name}/{file}": path
            for name, table in self.load().items()
            for file, path in find_documents([*with_items(table), table.with_suffix("")]).items()
        }


class OwnFilesDataset(AbstractDataset):
    """The files or folders that a user gave to `adapt`."""

    def __init__(self, files: Sequence[str], metadata: dict[str, Any] | None = None) -> None:
        self.files, self.metadata = files, metadata

    def load(self) -> dict[str, Path]:
        return {file: Path(file) for file in self.files}

    def save(self, data: None) -> None:
        raise DatasetError("The user's files are read-only.")

    identity = load

    def _describe(self) -> dict[str, Any]:
        return {"files": list(self.files)}


class DocumentsDataset(OwnFilesDataset):
    """The files or folders that tables of fields are about."""

    def identity(self) -> dict[str, Path]:
        return find_documents(self.files)
