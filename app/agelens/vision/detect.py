"""Find a photo's faces: search from coarse to fine, then look at each candidate close up."""

import cmath
import logging
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Protocol

from agelens.config import Config
from agelens.errors import Unavailable
from agelens.vision.align import Face, align, frame_of, shrink, warp
from agelens.vision.cascade import Cascade
from agelens.vision.hub import model_file
from agelens.vision.stored import Pixels
from agelens.vision.yunet import YuNet

YUNET_REPOSITORY = "opencv/face_detection_yunet"
YUNET_FILE = "face_detection_yunet_2023mar.onnx"
SEARCH_SIDES = (160, 512, 1600)
MARGIN = 0.1
MOST_LOOKS = 3
SETTLED = math.radians(6)

log = logging.getLogger(__name__)


class Detector(Protocol):
    """Safe to share between threads."""

    name: str
    close_up: int  # the side of the square that `inspect` wants
    tilts: tuple[int, ...]  # the turns of the photo, in degrees, that it needs to be shown

    def scan(self, pixels: Pixels) -> list[Face]:
        """Candidates anywhere in a picture."""

    def inspect(self, aligned: Pixels) -> list[Face]:
        """A stricter and more exact look at one candidate's aligned square."""


def load_detector(config: Config) -> Detector:
    """YuNet, or the cascades if the hub cannot supply it. A chosen folder has to hold it."""
    return _load_detector(config.yunet_dir)


@cache
def _load_detector(folder: Path | None) -> Detector:
    try:
        return YuNet(
            model_file(YUNET_REPOSITORY, YUNET_FILE, folder=folder, setting="AGELENS_YUNET_DIR")
        )
    except Unavailable as error:
        if folder is not None:
            raise
        log.info("Finding faces with OpenCV's cascades. %s", error)
        return Cascade()


def find_faces(pixels: Pixels, detector: Detector, *, every: bool) -> list[Face]:
    """Every face from left to right, or else only the largest."""
    faces: list[Face] = []
    for candidates in _searches(pixels, detector):
        for candidate in candidates:
            if not _among(candidate, faces):
                face = _confirmed(pixels, candidate, detector)
                if face and not _among(face, faces):
                    faces.append(face)
        if faces and not every:  # a finer search would only add smaller faces
            return [max(faces, key=lambda face: face.size)]
    return sorted(faces, key=lambda face: face.centre.real)


def _searches(pixels: Pixels, detector: Detector) -> Iterator[list[Face]]:
    """The candidates of each search in turn, in the photo's own pixels."""
    for side in SEARCH_SIDES:
        small = shrink(pixels, side)
        height, width = small.shape[:2]
        scale = max(pixels.shape[:2]) / max(height, width)
        margin = round(MARGIN * min(height, width))  # for a face that fills the photo
        size = width + 2 * margin, height + 2 * margin
        for degrees in detector.tilts:
            turn = cmath.rect(1, math.radians(degrees))
            shift = (complex(width, height) - turn * complex(*size)) / 2
            found = detector.scan(warp(small, turn, shift, size))
            yield [face.moved(turn, shift).moved(scale) for face in found]
        if scale == 1:
            return


def _confirmed(pixels: Pixels, candidate: Face, detector: Detector) -> Face | None:
    """The candidate as seen upright and at a fixed size, where eyes are placed best."""
    face = None
    # A detector underrates a tilt, so look again for as long as the face turns.
    for _ in range(MOST_LOOKS):
        seen = detector.inspect(align(pixels, candidate, detector.close_up))
        moved = [each.moved(*frame_of(candidate, detector.close_up)) for each in seen]
        same = [each for each in moved if _among(each, [candidate])]
        if not same:
            break
        face = max(same, key=lambda each: each.score)
        turn = (face.right_eye - face.left_eye) / (candidate.right_eye - candidate.left_eye)
        if abs(cmath.phase(turn)) < SETTLED:
            break
        candidate = face
    return face


def _among(face: Face, others: list[Face]) -> bool:
    return any(
        abs(face.centre - other.centre) < 1.2 * max(face.size, other.size) for other in others
    )
