"""Faces and their eyes by the Viola-Jones cascades that come with OpenCV."""

import threading
from pathlib import Path

import cv2
import numpy as np

from agelens.vision.align import Face
from agelens.vision.stored import Pixels

FACES = "haarcascade_frontalface_alt2.xml"
EYES = "haarcascade_eye.xml"
# Where the eyes usually are in the cascade's square, as fractions of its side.
EYE_DISTANCE = 0.39
EYE_HEIGHT = 0.38


class Cascade:
    name = "cascade"
    close_up = 160
    tilts: tuple[int, ...] = (0, -22, 22)  # it was trained on upright faces only

    def __init__(self) -> None:
        self._local = threading.local()

    def scan(self, pixels: Pixels) -> list[Face]:
        return self._faces(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), smallest=22, step=1.2, votes=3)

    def inspect(self, aligned: Pixels) -> list[Face]:
        grey = cv2.cvtColor(aligned, cv2.COLOR_RGB2GRAY)
        faces = self._faces(grey, smallest=len(grey) // 2, step=1.06, votes=11)
        return [self._with_eyes(grey, face) for face in faces]

    def _faces(
        self, grey: cv2.typing.MatLike, smallest: int, step: float, votes: int
    ) -> list[Face]:
        """A face's score is the number of overlapping windows that voted for it."""
        boxes, counts = self._classifier(FACES).detectMultiScale2(
            grey, scaleFactor=step, minNeighbors=votes - 1, minSize=(smallest, smallest)
        )
        faces = []
        for (x, y, side, _), count in zip(boxes, counts, strict=True):
            centre = complex(x + side / 2, y + side * EYE_HEIGHT)
            size = float(side * EYE_DISTANCE)
            faces.append(Face(centre - size / 2, centre + size / 2, size, float(count)))
        return faces

    def _with_eyes(self, grey: cv2.typing.MatLike, face: Face) -> Face:
        """The face with its eyes as seen, or as guessed if no plausible pair is seen."""
        left, right = (self._eye(grey, eye, face.size) for eye in (face.left_eye, face.right_eye))
        if left is None or right is None or not 0.7 < (right - left).real / face.size < 1.3:
            return face
        return Face(left, right, face.size, face.score)

    def _eye(self, grey: cv2.typing.MatLike, guess: complex, size: float) -> complex | None:
        reach = 0.68 * size
        left, top = max(0, int(guess.real - reach)), max(0, int(guess.imag - reach))
        region = grey[top : int(guess.imag + reach), left : int(guess.real + reach)]
        smallest, largest = int(0.41 * size), int(0.87 * size)
        boxes, counts = self._classifier(EYES).detectMultiScale2(
            region, 1.08, 2, minSize=(smallest, smallest), maxSize=(largest, largest)
        )
        if len(boxes) == 0:
            return None
        x, y, side, _ = boxes[int(np.argmax(counts))]
        return complex(left + x + side / 2, top + y + side / 2)

    def _classifier(self, filename: str) -> cv2.CascadeClassifier:
        """One for each thread: a classifier keeps the picture that it is searching."""
        loaded = vars(self._local)
        if filename not in loaded:
            # From memory, because OpenCV cannot open a path with non-ASCII letters on Windows.
            text = (Path(cv2.__file__).parent / "data" / filename).read_text("utf-8")
            storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            loaded[filename] = cv2.CascadeClassifier()
            loaded[filename].read(storage.getFirstTopLevelNode())
        return loaded[filename]
