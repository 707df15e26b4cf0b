"""Drawn faces whose look follows their age, for the offline demo and the tests.

A seed is a person: it fixes colours, hair style and proportions. Age then lengthens the face,
shrinks the eyes, draws lines and greys the hair. Coordinates are hundredths of the picture.
"""

from dataclasses import dataclass
from io import BytesIO
from random import Random

from agelens.vision.pen import Colour, Pen, Point, curve

SIDE = 320

SKINS = ((250, 219, 196), (240, 198, 166), (222, 172, 132), (192, 138, 98), (152, 104, 72))
HAIRS = ((44, 36, 36), (74, 50, 38), (112, 74, 46), (156, 84, 46), (198, 158, 92))
IRISES = ((84, 56, 38), (58, 42, 34), (74, 108, 134), (86, 112, 78))
WALLS = ((214, 230, 228), (226, 222, 238), (240, 228, 208), (212, 225, 240), (238, 219, 216))
SHIRTS = ((58, 110, 120), (196, 108, 84), (86, 96, 150), (206, 166, 84), (96, 134, 102))
WHITE, SILVER, INK, ROSE = (252, 250, 246), (226, 226, 230), (48, 34, 32), (204, 92, 96)


def draw(age: float, seed: int) -> bytes:
    """A JPEG of the person `seed` at `age` years."""
    pen, look = Pen(SIDE), _look(age, Random(seed))
    for part in (_body, _head, _lines, _eyes, _nose_and_mouth, _hair):
        part(pen, look)
    buffer = BytesIO()
    pen.picture().save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


@dataclass(frozen=True)
class _Look:
    age: float
    grown: float  # 0 for a baby, 1 for an adult
    wall: Colour
    shirt: Colour
    skin: Colour
    hair: Colour
    iris: Colour
    style: str
    parting: float
    smile: float
    half_width: float
    eye_line: float
    chin: float

    def since(self, start: float, end: float) -> float:
        return _ramp(self.age, start, end)

    def shade(self, depth: float) -> Colour:
        return _mix(self.skin, (84, 40, 28), depth)

    def down(self, fraction: float) -> float:
        """A height between the eyes (0) and the chin (1)."""
        return self.eye_line + fraction * (self.chin - self.eye_line)


def _look(age: float, random: Random) -> _Look:
    grown = _ramp(age, 0, 22) ** 0.8
    tone = random.randrange(len(SKINS))
    hair = random.choice(HAIRS if tone < 2 else HAIRS[:2])
    return _Look(
        age=age,
        grown=grown,
        wall=random.choice(WALLS),
        shirt=random.choice(SHIRTS),
        skin=SKINS[tone],
        hair=_mix(hair, SILVER, _ramp(age + random.uniform(-4, 4), 38, 76)),
        iris=random.choice(IRISES if tone < 2 else IRISES[:2]),
        style=random.choice(("short", "short", "bob", "long", "bun")),
        parting=random.choice((-1, 1)) * random.uniform(4, 10),
        smile=random.uniform(1, 3),
        half_width=24.5 - 1.5 * grown + random.uniform(-0.7, 0.7),
        eye_line=53 - 7 * grown,
        chin=74 + 6 * grown + 1.5 * _ramp(age, 35, 80),
    )


def _body(pen: Pen, look: _Look) -> None:
    pen.oval((0, 50), 80, 80, look.wall)
    width, back_hair = look.half_width + 5, _mix(look.hair, INK, 0.18)
    if look.style == "bun":
        pen.oval((0, 11), 10, 8, back_hair)
    elif look.style != "short":
        end = 92 if look.style == "long" else 73
        pen.blob([(12, 9), (width, 24), (width + 1, 56), (width + 3, end), (10, end)], back_hair)
    neck, collar = 7.5 + 2.5 * look.grown, look.chin + 6
    pen.oval((0, collar + 20), 27 + 14 * look.grown, 22, look.shirt)
    throat = [(neck, 60), (neck, collar - 6), (neck + 2.5, collar), (5, collar + 6)]
    pen.blob(throat, look.shade(0.14))


def _head(pen: Pen, look: _Look) -> None:
    width = look.half_width
    jaw = width * (0.92 - 0.24 * look.grown + 0.2 * look.since(28, 75))
    for side in (-1, 1):
        pen.oval((side * width, look.down(0.12)), 3.6, 5 + look.since(20, 90), look.shade(0.08))
    outline = [(12, 18), (width, 34), (width + 0.5, 56), (jaw, look.chin - 7), (8, look.chin + 0.5)]
    pen.blob(outline, look.skin)
    blush = _mix(look.skin, ROSE, 0.24 - 0.2 * look.since(2, 32))
    for side in (-1, 1):
        pen.oval((side * 14.5, look.down(0.36)), 4.6, 3.2, blush)


def _lines(pen: Pen, look: _Look) -> None:
    """Each line appears at its own age and deepens over the next thirty years."""
    eyes, down = look.eye_line, look.down
    pairs: list[tuple[int, list[Point]]] = [
        (20, [(5.5, down(0.3)), (10, down(0.42)), (10.8, down(0.62))]),
        (26, [(6.5, eyes + 3.6), (10.5, eyes + 5.6), (14.5, eyes + 3.4)]),
        (31, [(0, eyes - 13.6), (6, eyes - 13.8), (11, eyes - 12.8)]),
        (36, [(16.5, eyes), (18.5, eyes), (20.3, eyes + 0.3)]),
        (41, [(0, eyes - 16.4), (5, eyes - 16.6), (9, eyes - 15.8)]),
        (45, [(16.3, eyes + 1.6), (18, eyes + 2.2), (19.5, eyes + 3.4)]),
        (49, [(1.8, eyes - 8), (1.2, eyes - 6), (1.7, eyes - 4)]),
        (53, [(9.4, down(0.68)), (10, down(0.77)), (8.8, down(0.87))]),
        (58, [(8, eyes + 7), (12, eyes + 8.6), (16, eyes + 6)]),
        (63, [(18.5, down(0.32)), (18, down(0.52)), (14.8, down(0.7))]),
        (68, [(0, down(0.85)), (2.4, down(0.85)), (4, down(0.89))]),
        (73, [(0, eyes - 11), (4, eyes - 11.2), (8, eyes - 10.6)]),
    ]
    for onset, points in pairs:
        if depth := look.since(onset, onset + 30):
            for side in (-1, 1):
                mirrored = [(side * x, y) for x, y in points]
                pen.stroke(mirrored, 0.45 + 0.25 * depth, look.shade(0.04 + 0.34 * depth))


def _eyes(pen: Pen, look: _Look) -> None:
    y, opening = look.eye_line, 3.7 - 1.1 * look.grown - 0.9 * look.since(25, 85)
    iris = min(opening, 2.9)
    for side in (-1, 1):
        x = side * 10.2
        pen.oval((x, y), 4.2, opening, WHITE)
        pen.oval((x, y), max(iris, 2.1), iris, look.iris)
        pen.oval((x, y), 0.55 * iris, 0.55 * iris, INK)
        pen.oval((x + 0.9, y - 0.35 * iris), 0.55, 0.55, WHITE)
        lid = y - 1.3 * opening
        pen.stroke([(x - 4.3, y), (x - 2.6, lid), (x + 2.6, lid), (x + 4.3, y)], 0.75, INK)
        brow = [(side * 5.5, y - 6), (side * 10.5, y - 8.4), (side * 15, y - 5.8)]
        pen.stroke(brow, 0.6 + look.grown, _mix(look.hair, INK, 0.25))


def _nose_and_mouth(pen: Pen, look: _Look) -> None:
    tip, wing = look.down(0.3 + 0.08 * look.grown), 2 + 1.5 * look.grown + look.since(25, 85)
    pen.stroke([(-wing, tip - 1), (0, tip + 1.8), (wing, tip - 1)], 0.8, look.shade(0.36))
    if bridge := look.since(8, 24):
        ridge = [(1.6, look.eye_line + 2), (1.8, tip - 6), (wing - 0.4, tip - 3)]
        pen.stroke(ridge, 0.6, look.shade(0.18 * bridge))
    y, half = look.down(0.6), 4.6 + 2.8 * look.grown
    fullness = 1.3 + 1.1 * look.grown - 1.4 * look.since(24, 75)
    lips = _mix(look.shade(0.2), ROSE, 0.6 - 0.3 * look.since(30, 80))
    mouth = [(-half, y), (0, y + 2 * look.smile), (half, y)]
    upper = curve([(-half, y), (0, y + 2 * (look.smile - 0.7 * fullness)), (half, y)])
    lower = curve([(half, y), (0, y + 2 * (look.smile + fullness)), (-half, y)])
    pen.polygon([*upper, *lower], lips)
    pen.stroke(mouth, 0.6, _mix(lips, INK, 0.5))


def _hair(pen: Pen, look: _Look) -> None:
    width, ear = look.half_width + 1.2, look.eye_line - 1
    line = 28 - 4 * look.grown - (4 * look.since(30, 75) if look.style == "short" else 0)
    crown = curve([(-width, ear), (-width - 8, 0), (width + 8, 0), (width, ear)])
    right = curve(
        [(width, ear), (width - 4, line + 5), (look.parting, line + 6), (look.parting, line - 2)]
    )
    left = curve(
        [
            (look.parting, line - 2),
            (look.parting - 6, line + 6),
            (4 - width, line + 2),
            (-width, ear),
        ]
    )
    pen.polygon([*crown, *right, *left], look.hair)


def _ramp(age: float, start: float, end: float) -> float:
    return min(max((age - start) / (end - start), 0), 1)


def _mix(colour: Colour, other: Colour, share: float) -> Colour:
    return tuple(round(a + share * (b - a)) for a, b in zip(colour, other, strict=True))
