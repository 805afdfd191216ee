"""Parquet files."""

import pyarrow as pa
import pyarrow.parquet as pq

from imbbench.data.limits import check_size
from imbbench.data.table import Table
from imbbench.errors import InputError, explain


def is_parquet(content: bytes) -> bool:
    """Tell whether bytes start like a Parquet file, whose first page header follows its mark."""
    return content.startswith(b"PAR1") and not content[4:5].isalnum() and b"\0" in content


def read_parquet(content: bytes) -> Table:
    """Read a Parquet file. A named pandas index becomes the first columns."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"The Parquet file cannot be read ({explain(error)}). Write it again."
        ) from None
    if all(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return Table.of(frame)
