"""Parquet files, as DataFrames."""

import re
from typing import Any

import numpy as np

from qtviz.files.tables.errors import MAX_LISTED_CELLS, LimitError, TableError, check_size
from qtviz.runs.text_files import MAX_FILE_BYTES

SIGNATURE = re.compile(rb"PAR1[\0-\x1f]")


def load_parquet(data: bytes) -> Any:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise TableError(
            "It is a Parquet file, which needs pyarrow. Install qtviz with its formats extra, or "
            "run: pip install pyarrow"
        ) from None
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        text = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        _check_declared_sizes(file, len(text))
        # Text stays in its dictionary, or one long label could be copied into every row.
        frame = pq.ParquetFile(pa.BufferReader(data), read_dictionary=text).read().to_pandas()
        return _with_lists_spread(frame)
    except (pa.ArrowException, OSError, ValueError, TypeError, LookupError, SyntaxError) as error:
        raise TableError(f"It is a Parquet file that cannot be read: {error!s:.150}.") from None


def _with_lists_spread(frame: Any) -> Any:
    """A column of lists holds each state's values, and so the other columns name the state."""
    lists = [name for name in frame if len(frame) and type(frame[name].iloc[0]) is np.ndarray]
    if len(lists) != 1:
        return frame
    if labels := [name for name in frame if name not in lists]:
        frame = frame.set_index(labels)
    return type(frame)(np.stack(frame[lists[0]].tolist()), frame.index)


def _check_declared_sizes(file: Any, text_columns: int) -> None:
    groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
    rows = max(file.metadata.num_rows, sum(group.num_rows for group in groups))
    check_size([rows, len(file.schema)])
    check_size([rows, text_columns], MAX_LISTED_CELLS)
    fixed_bytes = rows * sum(max(0, column.length) for column in file.schema)
    if max(fixed_bytes, sum(group.total_byte_size for group in groups)) > MAX_FILE_BYTES:
        raise LimitError(f"It unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")
    if any(column.max_repetition_level for column in file.schema):  # Its cells hold lists.
        # Damage in a chunk's description would abort the process in `column`; a scan raises first.
        file.scan_contents()
        chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
        check_size([sum(chunk.num_values for chunk in chunks)])
