"""What one photo may be. Both limits are above a 200-megapixel phone photo."""

MAX_FILE_BYTES = 256 * 2**20
MAX_PIXELS = 250_000_000
