"""Parquet files, as DataFrames."""

import re
from typing import Any

from qtviz.files.tables.errors import MAX_LISTED_CELLS, LimitError, TableError, check_size
from qtviz.files.text import MAX_FILE_BYTES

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
        metadata = pq.read_metadata(pa.BufferReader(data))
        groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
        chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
        check_size([metadata.num_rows, metadata.num_columns])
        check_size([sum(chunk.num_values for chunk in chunks)])
        text = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
        check_size([sum(chunk.num_values for chunk in text)], MAX_LISTED_CELLS)
        widths = [max(0, column.length) for column in metadata.schema]
        unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
        if max(unpacked, sum(widths) * metadata.num_rows) > MAX_FILE_BYTES:
            raise LimitError(f"It unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")
        # Text stays in its dictionary, or one long label could be copied into every row.
        shared = list({chunk.path_in_schema for chunk in text})
        return pq.ParquetFile(pa.BufferReader(data), read_dictionary=shared).read().to_pandas()
    except (pa.ArrowException, OSError, ValueError, TypeError, LookupError, SyntaxError) as error:
        raise TableError(f"It is a Parquet file that cannot be read: {error!s:.150}.") from None
