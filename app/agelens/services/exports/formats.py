"""The kinds of file that a table can be saved as."""

from typing import Literal

Format = Literal["csv", "xlsx", "parquet", "jsonl"]

MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "jsonl": "application/jsonl",
}
MAX_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
