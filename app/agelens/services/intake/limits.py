"""What one import may hold. The limits on a single photo are in `vision.limits`."""

from agelens.errors import TooLarge

MAX_FILES = 250_000
MAX_IMPORT_BYTES = 2**40  # 100,000 photos of 10 MB, unpacked
MAX_ZIP_INDEX_BYTES = 64 * 2**20
MAX_NAME_LENGTH = 500
MAX_TABLE_BYTES = 256 * 2**20
MAX_WORKBOOK_BYTES = 2**30  # an xlsx file is a zip: this is its size unpacked
MAX_RATINGS = 5_000_000
MAX_METADATA_COLUMNS = 200
MAX_TEXT_LENGTH = 2_000
MAX_LABEL_LENGTH = 200


def check_count(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise TooLarge(f"There are more than {limit:,} {what}. Import them in parts.")


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"{what} is {size / 2**20:,.1f} MB; the limit is {limit / 2**20:,.0f} MB.")
