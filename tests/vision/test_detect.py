"""Both detectors, on drawn faces whose eyes are at known places."""

import cmath
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from agelens.vision import sketches
from agelens.vision.align import EYE_LINE, FRAME, Face, align
from agelens.vision.prepare import prepare
from tests.support.pictures import detector_named, difference, opened, saved

PORTRAIT = opened(sketches.draw(35, seed=1))
EYES = np.array([39.8 + 46j, 60.2 + 46j]) / 100  # of a drawn adult, as fractions of the side


@pytest.fixture(scope="module", params=["yunet", "cascade"])
def detector(request):
    return detector_named(request.param)


def scene(size, *portraits):
    """A wall with the portrait at each (left, top, side)."""
    image = Image.new("RGB", size, PORTRAIT.getpixel((0, 0)))
    for left, top, side in portraits:
        image.paste(PORTRAIT.resize((side, side)), (left, top))
    return saved(image)


def eyes_of(face):
    return np.array([complex(*face.geometry[eye]) for eye in ("left_eye", "right_eye")])


@pytest.mark.parametrize("degrees", [0, -20, 20])
def test_a_tilted_face_comes_out_level(detector, degrees):
    photo = PORTRAIT.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=PORTRAIT.getpixel((0, 0)))
    (face,) = prepare(saved(photo), faces="largest", detector=detector).faces
    turned = (EYES - (0.5 + 0.5j)) * cmath.rect(1, math.radians(degrees)) + 0.5 + 0.5j
    assert (face.found, face.detector) == (True, detector.name)
    assert np.abs(eyes_of(face) / PORTRAIT.width - turned).max() < 0.03
    upright = prepare(saved(PORTRAIT), faces="largest", detector=detector).faces[0]
    assert difference(opened(face.crop), opened(upright.crop)) < 14


def test_a_close_up_is_kept_whole_unless_it_is_tilted(detector):
    level, tilted = (
        prepare(
            saved(PORTRAIT.rotate(degrees).crop((65, 70, 255, 260))),
            faces="largest",
            detector=detector,
        ).faces[0]
        for degrees in (0, 20)
    )
    assert (level.found, level.crop) == (True, None)
    assert tilted.crop is not None


def test_a_group_gives_its_largest_face_or_all_from_the_left(detector):
    group = scene((640, 300), (20, 60, 140), (180, 20, 260), (460, 40, 170))
    (largest,) = prepare(group, faces="largest", detector=detector).faces
    every = prepare(group, faces="all", detector=detector).faces
    assert eyes_of(largest).mean().real == pytest.approx(310, abs=8)
    assert [eyes_of(face).mean().real for face in every] == pytest.approx([90, 310, 545], abs=8)


def test_a_small_face_is_cut_from_the_full_photo_and_placed_in_the_stored_one(detector):
    photo = prepare(scene((4000, 600), (3000, 100, 440)), faces="largest", detector=detector)
    (face,) = photo.faces
    assert photo.width == 2000
    assert eyes_of(face).mean() == pytest.approx((3000 + 100j + 440 * EYES.mean()) / 2, abs=8)
    assert opened(face.crop).width >= 320


@pytest.mark.parametrize("size", [(300, 200), (1, 1), (3000, 2), (1, 9000), (30, 30)])
def test_a_photo_with_no_face_is_kept_whole(detector, size):
    photo = prepare(scene(size), faces="all", detector=detector)
    assert [(face.found, face.crop) for face in photo.faces] == [(False, None)]


def test_threads_can_share_a_detector(detector):
    photos = [scene((200 + 20 * n, 200), (10 * n, 0, 200)) for n in range(6)]

    def faces_in(data):
        return prepare(data, faces="largest", detector=detector).faces

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(faces_in, photos)) == [faces_in(data) for data in photos]


@given(st.floats(-3, 3), st.floats(15, 90), st.integers(100, 200), st.integers(100, 200))
def test_alignment_puts_the_eyes_in_their_places(angle, size, x, y):
    half = cmath.rect(size / 2, angle)
    face = Face(complex(x, y) - half, complex(x, y) + half, size, 1)
    rows, columns = np.mgrid[:300, :300] + 0.5
    pixels = np.zeros((300, 300, 3), np.uint8)
    for channel, eye in enumerate((face.left_eye, face.right_eye)):
        pixels[np.abs(columns + 1j * rows - eye) < size / 5, channel] = 255
    aligned = align(pixels, face, 100).astype(int)
    for channel, side in enumerate((-1, 1)):
        spot = np.argwhere(aligned[..., channel] - aligned[..., 2] > 200).mean(axis=0) + 0.5
        assert spot == pytest.approx([100 * EYE_LINE, 50 + side * 50 / FRAME], abs=1)
