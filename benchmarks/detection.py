"""How often each detector finds london's faces: as taken, tilted, and small in a large picture.

python -m benchmarks.detection      (YuNet is included if the hub or AGELENS_YUNET_DIR has it)
"""

import cmath
import math
import time
from io import BytesIO

import numpy as np
from PIL import Image

from agelens.config import Config
from agelens.vision.cascade import Cascade
from agelens.vision.detect import load_detector
from agelens.vision.prepare import prepare
from agelens.vision.stored import encode
from benchmarks.features import faces_table, photos

LARGE = (3000, 2000)
SMALL = 300  # the portrait's side in the large picture, which leaves a face of about 100 px


def as_taken(image, random):
    """Each case gives the photo, and the factor and shift that take the portrait's points to it."""
    return image, 1, 0


def tilted(image, random):
    degrees = random.choice([-20, 20])
    turn = cmath.rect(1, math.radians(degrees))
    photo = image.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=image.getpixel((0, 0)))
    return photo, turn, (1 - turn) * complex(*image.size) / 2


def small(image, random):
    left, top = (int(random.integers(side - SMALL)) for side in LARGE)
    blotches = random.integers(60, 200, (20, 30, 3), np.uint8)
    photo = Image.fromarray(blotches).resize(LARGE, Image.Resampling.BILINEAR)
    photo.paste(image.resize((SMALL, SMALL), Image.Resampling.LANCZOS), (left, top))
    return photo, SMALL / image.width, complex(left, top)


def measure(detector, case, portraits):
    random = np.random.default_rng(0)
    hits, tilts, seconds = 0, [], 0.0
    for portrait in portraits:
        image, factor, shift = case(portrait, random)
        data = encode(image)
        start = time.process_time()
        photo = prepare(data, faces="largest", detector=detector)
        seconds += time.process_time() - start
        if not (geometry := photo.faces[0].geometry):
            continue
        zoom = image.width / photo.width
        left, right = (
            (zoom * complex(*geometry[eye]) - shift) / factor / portrait.width
            for eye in ("left_eye", "right_eye")
        )
        # Every sitter is upright, with eyes near one place: a find anywhere else is a miss.
        if abs((left + right) / 2 - (0.5 + 0.45j)) < 0.12:
            hits += 1
            tilts.append(abs(math.degrees(cmath.phase(right - left))))
    return hits, np.median(tilts), 1000 * seconds / len(portraits)


def main():
    names = [row["image"] for row in faces_table("london")]
    portraits = [Image.open(BytesIO(data)) for data in photos("london", names)]
    detectors = {each.name: each for each in (load_detector(Config()), Cascade())}
    print("| Detector | Photos | Found | Median tilt left | CPU ms a photo |")
    for name, detector in detectors.items():
        for case in (as_taken, tilted, small):
            hits, tilt, ms = measure(detector, case, portraits)
            found = f"{hits} of {len(names)}"
            print(f"| {name} | {case.__name__} | {found} | {tilt:.1f}° | {ms:.0f} |", flush=True)


if __name__ == "__main__":
    main()
