"""Where a face is, and the upright square that is cut out around its eye centres."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from agelens.vision.stored import Pixels, size_within

# The aligned square is this many face sizes wide, which takes in hair and chin, and has the eyes
# this far down. Whatever falls outside the photo is plain grey.
FRAME = 3.8
EYE_LINE = 0.46
OUTSIDE = (128, 128, 128)


@dataclass(frozen=True)
class Face:
    """Points are complex, x + iy in pixels, so that turning and scaling are one product."""

    left_eye: complex  # the one on the picture's left
    right_eye: complex
    size: float  # the distance that the eyes would have if the head faced the camera
    score: float

    @property
    def centre(self) -> complex:
        return (self.left_eye + self.right_eye) / 2

    def moved(self, factor: complex, shift: complex = 0) -> "Face":
        """This face after the similarity transform z → factor·z + shift."""
        left, right = factor * self.left_eye + shift, factor * self.right_eye + shift
        return Face(left, right, abs(factor) * self.size, self.score)

    def geometry(self) -> dict[str, Any]:
        return {
            "left_eye": [round(self.left_eye.real, 1), round(self.left_eye.imag, 1)],
            "right_eye": [round(self.right_eye.real, 1), round(self.right_eye.imag, 1)],
            "size": round(self.size, 1),
            "score": round(self.score, 3),
        }


def frame_of(face: Face, side: int) -> tuple[complex, complex]:
    """The factor and shift that take the aligned square's pixels to the photo's."""
    across = face.right_eye - face.left_eye
    factor = across / abs(across) * FRAME * face.size / side
    return factor, face.centre - factor * complex(side / 2, side * EYE_LINE)


def align(pixels: Pixels, face: Face, side: int) -> Pixels:
    """The face with its eyes level and in a fixed place, `side` pixels square."""
    factor, shift = frame_of(face, side)
    # Warping only interpolates, which aliases fine skin texture: warp large, then average down.
    oversampling = max(1, round(abs(factor) + 0.25))
    large = warp(pixels, factor / oversampling, shift, (side * oversampling,) * 2)
    return shrink(large, side)


def warp(pixels: Pixels, factor: complex, shift: complex, size: tuple[int, int]) -> Pixels:
    """The picture of `size` whose point z shows the point factor·z + shift of `pixels`."""
    shift += (factor - 1) * (0.5 + 0.5j)  # OpenCV counts from a pixel's centre, we from its corner
    matrix = [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(pixels, np.array(matrix), size, flags=flags, borderValue=OUTSIDE)
    return np.asarray(warped, np.uint8)


def shrink(pixels: Pixels, longest_side: int) -> Pixels:
    height, width = pixels.shape[:2]
    size = size_within((width, height), longest_side)
    if size == (width, height):
        return pixels
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
