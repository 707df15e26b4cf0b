"""From a photo's file to what is stored: the one path that both import and prediction take."""

import cmath
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from agelens.terms import FaceMode
from agelens.vision.align import FRAME, Face, align
from agelens.vision.decode import decode
from agelens.vision.detect import Detector, find_faces
from agelens.vision.stored import Pixels, encode

PHOTO_SIDE = 2048
DETAIL_SIDE = 4096
# A crop keeps the photo's own resolution, within these sides.
SMALLEST_CROP = 320
LARGEST_CROP = 768


@dataclass(frozen=True)
class PreparedFace:
    crop: bytes | None  # the aligned JPEG, or None when the face is the whole photo
    found: bool  # False only when a detector looked and found none
    detector: str  # "yunet", "cascade" or "as-is"
    geometry: dict[str, Any] = field(default_factory=dict)  # in the stored photo's pixels


@dataclass(frozen=True)
class PreparedPhoto:
    data: bytes  # an upright sRGB JPEG with no metadata
    width: int
    height: int
    faces: list[PreparedFace]  # at least one, from left to right


def prepare(data: bytes, *, faces: FaceMode, detector: Detector | None) -> PreparedPhoto:
    """Raises InvalidInput or TooLarge with the reason. `as-is` needs no detector."""
    photo = decode(data, PHOTO_SIDE)
    stored = data if photo.bare_jpeg and not photo.reduced else encode(photo.image)
    if faces == "as-is":
        return PreparedPhoto(stored, *photo.image.size, [PreparedFace(None, True, "as-is")])
    if detector is None:
        raise TypeError(f"faces={faces!r} needs a detector")

    pixels = np.asarray(photo.image)
    found = find_faces(pixels, detector, every=faces == "all")
    if len(found) == 1 and _is_close_up(found[0], *photo.image.size):
        whole = PreparedFace(None, True, detector.name, found[0].geometry())
        return PreparedPhoto(stored, *photo.image.size, [whole])
    if photo.reduced and any(FRAME * face.size < LARGEST_CROP for face in found):
        pixels = np.asarray(decode(data, DETAIL_SIDE).image)  # small faces need the lost detail
    zoom = pixels.shape[1] / photo.image.width
    prepared = [
        PreparedFace(_crop(pixels, face.moved(zoom)), True, detector.name, face.geometry())
        for face in found
    ]
    return PreparedPhoto(
        stored, *photo.image.size, prepared or [PreparedFace(None, False, detector.name)]
    )


def _is_close_up(face: Face, width: int, height: int) -> bool:
    """Whether the photo is a level, centred crop already, to which aligning would only add grey."""
    side = min(width, height)
    tight = FRAME * face.size > 1.1 * side
    centred = abs(face.centre - complex(width, height) / 2) < 0.25 * side
    return tight and centred and abs(cmath.phase(face.right_eye - face.left_eye)) < math.radians(8)


def _crop(pixels: Pixels, face: Face) -> bytes:
    side = min(max(round(FRAME * face.size), SMALLEST_CROP), LARGEST_CROP)
    return encode(Image.fromarray(align(pixels, face, side)), aligned=True)
