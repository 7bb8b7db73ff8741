"""The rows of a Parquet file. pyarrow loads only when one is read."""

from pathlib import Path

from robust_qa.files.json_values import Values
from robust_qa.files.reading import (
    MOST_BYTES,
    MOST_QUESTIONS,
    SPLIT_IT,
    Unreadable,
    parsing,
    too_large,
)

_BATCH = 64  # rows; one stored passage may stand for any number of them


def parquet_rows(path: Path) -> Values:
    from pyarrow import parquet

    with parsing("Parquet file"), parquet.ParquetFile(path) as file:
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        if file.metadata.num_rows > MOST_QUESTIONS:
            raise Unreadable(f"it is over the limit of {MOST_QUESTIONS:,} rows; {SPLIT_IT}")
        if sum(group.total_byte_size for group in groups) > MOST_BYTES:
            raise too_large(MOST_BYTES)
        number = size = 0
        for batch in file.iter_batches(_BATCH, use_threads=False):
            size += batch.nbytes
            if size > MOST_BYTES:
                raise too_large(MOST_BYTES)
            for row in batch.to_pylist():
                number += 1
                yield f"row {number}", row
