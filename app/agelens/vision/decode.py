"""Any supported picture file to one upright 8-bit sRGB picture."""

import threading
import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from agelens.errors import InvalidInput, TooLarge
from agelens.vision.limits import MAX_FILE_BYTES, MAX_PIXELS
from agelens.vision.stored import size_within

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")  # MPO opens as JPEG
# Instruments save 8, 10 or 12 bits in a 16-bit file, which would look black at its full range.
WHITE_LEVELS = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**16 - 1)
TOO_MANY_PIXELS = f"The picture is past the limit of {MAX_PIXELS // 10**6} megapixels."
# Only JPEG decodes at a reduced size. The largest of the rest take gigabytes, so they take turns.
HUGE_PIXELS = 50_000_000
_decoding_huge = threading.Lock()

pillow_heif.register_heif_opener()
# Pillow only warns at its limit, and refuses at twice that. `decode` refuses in between.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Decoded:
    image: Image.Image
    reduced: bool  # the file holds more pixels than `image`
    bare_jpeg: bool  # the file is an RGB JPEG with no metadata, so it can be stored untouched


def decode(data: bytes, longest_side: int) -> Decoded:
    """The file's main picture, reduced if need be to at most `longest_side` pixels a side."""
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(f"The file is past the limit of {MAX_FILE_BYTES // 2**20} MB.")
    if not data:
        raise InvalidInput("The file is empty.")
    try:
        return _decode(data, longest_side)
    except Image.DecompressionBombError as error:
        raise TooLarge(TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise InvalidInput(
            "The file is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF picture."
        ) from error
    except Exception as error:  # each codec has its own ways to fail on a damaged file
        raise InvalidInput(f"The picture is damaged or incomplete ({error}).") from error


def _decode(data: bytes, longest_side: int) -> Decoded:
    image: Image.Image = Image.open(BytesIO(data), formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    scale = longest_side / max(image.size)
    bare_jpeg = _is_bare_jpeg(image, data)
    if scale < 1 and image.format in ("JPEG", "MPO"):
        # A JPEG decodes several times faster at 1/2, 1/4 or 1/8 size. Falling a little short of
        # the size wanted lets a phone's 4,032 pixels halve, with no resampling afterwards.
        image.draft(None, (int(0.9 * scale * image.width) + 1, int(0.9 * scale * image.height) + 1))
    with _decoding_huge if image.width * image.height > HUGE_PIXELS else nullcontext():
        image.load()
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        profile = image.info.get("icc_profile")
        image = _opaque(_eight_bit(image))
        size = size_within(image.size, longest_side)  # `thumbnail` may round a side down to 0
        if size != image.size:
            image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    return Decoded(
        _upright(_srgb(image, profile), orientation), reduced=scale < 1, bare_jpeg=bare_jpeg
    )


def _is_bare_jpeg(image: Image.Image, data: bytes) -> bool:
    segments = [name for name, _ in getattr(image, "applist", ())]
    nothing_appended = data.find(b"\xff\xd9") == len(data) - 2  # the marker that ends a JPEG
    return segments == ["APP0"] and image.mode == "RGB" and nothing_appended


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep greys down. Pillow's own conversion clips them, which turns a scan white."""
    if not image.mode.startswith(("I", "F")):
        return image
    levels = np.asarray(image)
    brightest = float(np.nanmax(levels))
    white = next((level for level in WHITE_LEVELS if brightest <= level), brightest)
    scaled = np.multiply(levels, 255 / white, dtype=np.float32)
    grey = np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round(out=scaled)
    if "transparency" in image.info:
        grey[levels == image.info["transparency"]] = 255
    return Image.fromarray(grey.astype(np.uint8))


def _opaque(image: Image.Image) -> Image.Image:
    """L, RGB, CMYK or LAB, with white behind whatever was transparent."""
    plain = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        layer = image if image.mode == f"{plain}A" else image.convert(f"{plain}A")
        page = Image.new(plain, image.size, "white")
        page.paste(layer, mask=layer)
        return page
    return image if image.mode in (plain, "CMYK", "LAB") else image.convert(plain)


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    # On a copy with no other metadata: Pillow would rewrite all of it, and fail on any odd tag.
    bare = image.copy()
    bare.info.clear()
    bare.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(bare, in_place=True)
    return bare


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and (transform := _transform_to_srgb(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or for another colour space: viewers ignore those too."""
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        # Threads share the transform, which is safe only without its cache of the last pixel.
        flags = ImageCms.Flags.NOCACHE
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags
        )
    except (OSError, ImageCms.PyCMSError):
        return None
