"""Smooth shapes and strokes for the sketches."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

OVERSAMPLING = 2  # Pillow draws without antialiasing

Colour = tuple[int, ...]
Point = tuple[float, float]


class Pen:
    """Draws in hundredths of the picture, with x measured from its middle."""

    def __init__(self, side: int) -> None:
        self._image = Image.new("RGB", (side * OVERSAMPLING,) * 2)
        self._draw = ImageDraw.Draw(self._image)
        self._unit = self._image.width / 100

    def picture(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLING)

    def oval(self, centre: Point, half_width: float, half_height: float, colour: Colour) -> None:
        x, y = centre
        corners = (x - half_width, y - half_height), (x + half_width, y + half_height)
        self._draw.ellipse(self._pixels(corners), fill=colour)

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        self._draw.polygon(self._pixels(points), fill=colour)

    def blob(self, right_half: Sequence[Point], colour: Colour) -> None:
        """A symmetric shape with the polygon's corners rounded off (Chaikin's algorithm)."""
        points = np.array([*right_half, *((-x, y) for x, y in reversed(right_half))])
        for _ in range(3):
            step = (np.roll(points, -1, axis=0) - points) / 4
            points = np.hstack([points + step, points + 3 * step]).reshape(-1, 2)
        self.polygon(points.tolist(), colour)

    def stroke(self, controls: Sequence[Point], width: float, colour: Colour) -> None:
        points = curve(controls)
        self._draw.line(self._pixels(points), fill=colour, width=round(width * self._unit))
        for end in (points[0], points[-1]):
            self.oval(end, 0.4 * width, 0.4 * width, colour)

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        return [((x + 50) * self._unit, y * self._unit) for x, y in points]


def curve(controls: Sequence[Point]) -> list[Point]:
    """Points along a Bézier curve, by de Casteljau's construction."""
    t = np.linspace(0, 1, 10 * len(controls) - 19)[:, None]
    points = np.array(controls, float)[:, None]
    while len(points) > 1:
        points = (1 - t) * points[:-1] + t * points[1:]
    return points[0].tolist()
