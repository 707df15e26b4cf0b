"""Faces and their eyes by YuNet (W. Wu, H. Peng and S. Yu, Machine Intelligence Research, 2023)."""

import threading
from pathlib import Path

import cv2
import numpy as np

from agelens.errors import Unavailable
from agelens.vision.align import EYE_LINE, Face
from agelens.vision.stored import Pixels

MIN_SCORE = 0.7
EYES_PER_MOUTH_DROP = 0.9  # eye distance over eye-to-mouth distance, seen from the front


class YuNet:
    name = "yunet"
    close_up = 256  # on a smaller face it draws the eyes level, whatever their tilt
    tilts: tuple[int, ...] = (0,)

    def __init__(self, model: Path) -> None:
        # From memory, because OpenCV cannot open a path with non-ASCII letters on Windows.
        self._model = np.fromfile(model, np.uint8)
        self._local = threading.local()
        try:
            self._network()
        except cv2.error as error:
            raise Unavailable(f"{model} is not a YuNet model. Download it again.") from error

    def scan(self, pixels: Pixels) -> list[Face]:
        # The network's stride is 32, and it misreads a picture of a single stride.
        rows, columns = (max(0, 64 - length) for length in pixels.shape[:2])
        padded = np.pad(pixels[..., ::-1], ((0, rows), (0, columns), (0, 0)))
        network = self._network()
        network.setInputSize((padded.shape[1], padded.shape[0]))
        _, found = network.detect(np.ascontiguousarray(padded))
        faces = []
        for row in () if found is None else found.astype(float):
            left, right, _, *mouth = (complex(x, y) for x, y in row[4:14].reshape(5, 2))
            # Turning the head brings the eyes together but leaves the mouth as far below them.
            drop = abs(sum(mouth) - left - right) / 2
            size = max(abs(right - left), EYES_PER_MOUTH_DROP * drop)
            if left != right:
                faces.append(Face(left, right, size, float(row[14])))
        return faces

    def inspect(self, aligned: Pixels) -> list[Face]:
        """The mean of a look at the square and one at its mirror image, which cancels a lean."""
        middle = complex(len(aligned) / 2, len(aligned) * EYE_LINE)
        looks = [
            self.scan(aligned),
            [_mirrored(f, len(aligned)) for f in self.scan(aligned[:, ::-1])],
        ]
        faces = [min(look, key=lambda face: abs(face.centre - middle)) for look in looks if look]
        if len(faces) < 2:
            return faces
        one, other = faces
        left, right = one.left_eye + other.left_eye, one.right_eye + other.right_eye
        return [Face(left / 2, right / 2, (one.size + other.size) / 2, one.score)]

    def _network(self) -> cv2.FaceDetectorYN:
        """One for each thread: a network keeps its input's size and buffers."""
        if not hasattr(self._local, "network"):
            self._local.network = cv2.FaceDetectorYN.create(
                "onnx", self._model, np.empty(0, np.uint8), (320, 320), MIN_SCORE
            )
        return self._local.network


def _mirrored(face: Face, width: int) -> Face:
    left, right = width - face.right_eye.conjugate(), width - face.left_eye.conjugate()
    return Face(left, right, face.size, face.score)
