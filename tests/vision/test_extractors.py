import numpy as np
import pytest
from PIL import ImageOps
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from agelens.config import Config
from agelens.errors import Unavailable
from agelens.vision import lbp, sketches
from agelens.vision.features import NAMES, load_extractor
from agelens.vision.stored import encode
from tests.support.pictures import opened, saved

FACES = [sketches.draw(age, seed) for seed, age in enumerate((5, 30, 70))]


@pytest.fixture(scope="module", params=list(NAMES))
def extractor(request):
    try:
        return load_extractor(request.param, Config())
    except Unavailable as error:
        pytest.skip(str(error))


def test_a_face_has_the_same_features_in_any_company(extractor):
    together = extractor.extract(FACES)
    assert (together.shape, together.dtype) == ((3, extractor.dimensions), np.float32)
    assert np.array_equal(extractor.extract(FACES[1:2])[0], together[1])
    assert not np.allclose(together[0], together[1])


def test_no_faces_give_no_rows(extractor):
    assert extractor.extract([]).shape == (0, extractor.dimensions)


def test_any_shape_of_photo_has_features(extractor):
    photos = [encode(opened(FACES[0]).resize(size)) for size in ((1, 1), (2048, 3), (90, 700))]
    assert np.isfinite(extractor.extract(photos)).all()


def test_lbp_counts_the_patterns_of_a_worked_example():
    grey = np.zeros((lbp.HEIGHT, lbp.WIDTH), np.float32)
    grey[2, 3] = 9  # one bright pixel: its 8 neighbours each see it in another direction
    shares = lbp.histograms(grey, radius=1)
    assert sorted(48 * shares[0, 0][shares[0, 0] > 0]) == pytest.approx([1] * 8 + [40])
    assert shares[1:, :, 0] == pytest.approx(1)


def test_lbp_is_blind_to_mirroring():
    face = opened(FACES[2])
    one, other = lbp.Lbp().extract([saved(face, "PNG"), saved(ImageOps.mirror(face), "PNG")])
    assert one == pytest.approx(other)


def test_the_age_of_a_sketch_can_be_learnt():
    ages = np.random.default_rng(0).uniform(1, 80, 100)
    features = lbp.Lbp().extract([sketches.draw(age, seed) for seed, age in enumerate(ages)])
    assert np.abs(cross_val_predict(Ridge(), features, ages) - ages).mean() < 4


def test_a_sketch_follows_from_its_age_and_seed():
    assert sketches.draw(30, 1) == FACES[1]
    assert len({sketches.draw(age, seed) for age in (0, 30, 31, 110) for seed in (1, 2)}) == 8
