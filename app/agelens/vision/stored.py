"""The JPEGs that are stored, and the parts of them that the extractors look at."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]  # (height, width, 3), RGB

JPEG_QUALITY = 92
# An aligned crop says so in its JPEG comment, so its features follow from its bytes alone.
ALIGNED = b"aligned"


@dataclass(frozen=True)
class Window:
    """A part of a picture's central square, in fractions of that square's side."""

    height: float
    drop: float = 0.0  # how far its centre is below the square's


def size_within(size: tuple[int, int], longest_side: int) -> tuple[int, int]:
    """The same shape, reduced if need be. A sliver keeps one pixel."""
    scale = min(longest_side / max(size), 1)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def encode(image: Image.Image, *, aligned: bool = False) -> bytes:
    """A JPEG with none of the original's metadata, and colour at full resolution for skin."""
    buffer = BytesIO()
    comment = ALIGNED if aligned else b""
    image.save(buffer, "JPEG", quality=JPEG_QUALITY, subsampling=0, comment=comment)
    return buffer.getvalue()


def cut(stored: bytes, size: tuple[int, int], *, aligned: Window, whole: Window) -> Pixels:
    """One window, resampled to `size`: `aligned` of an aligned crop, `whole` of any other."""
    image = Image.open(BytesIO(stored))
    window = aligned if image.info.get("comment") == ALIGNED else whole
    image.draft("RGB", (round(size[1] / window.height),) * 2)
    side = min(image.size)
    half_height = side * window.height / 2
    half_width = half_height * size[0] / size[1]
    x, y = image.width / 2, image.height / 2 + side * window.drop
    box = x - half_width, y - half_height, x + half_width, y + half_height
    return np.asarray(image.convert("RGB").resize(size, Image.Resampling.BICUBIC, box=box))
