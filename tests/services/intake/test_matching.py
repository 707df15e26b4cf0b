import pytest

from agelens.services.intake.tables.matching import ImageMatcher

NAMES = ["before/1.jpg", "after/1.jpg", "set/deep/Ann.png", "007.jpg", "x.jpg", "x.png", "v1.2.jpg"]


@pytest.fixture
def matcher():
    return ImageMatcher([*((name, face) for face, name in enumerate(NAMES)), ("b/ann.png", 2)])


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("after/1", "after/1.jpg"),
        ("C:\\Photos\\Before\\1.JPG", "before/1.jpg"),
        ("./x.png", "x.png"),
        ("ann", "set/deep/Ann.png"),
        ("deep/Ann.png", "set/deep/Ann.png"),
        ("7", "007.jpg"),
        ("7.0", "007.jpg"),
        ("v1.2", "v1.2.jpg"),
    ],
)
def test_a_name_matches_where_it_can_mean_one_face(matcher, typed, stored):
    assert NAMES[matcher.match(typed)] == stored


@pytest.mark.parametrize("typed", ["during/1.jpg", "7.jpg", "007.png", "nn.png", ""])
def test_another_folder_or_extension_is_another_image(matcher, typed):
    assert matcher.match(typed) is None


@pytest.mark.parametrize("typed", ["1.jpg", "x"])
def test_a_name_of_two_faces_is_ambiguous(matcher, typed):
    with pytest.raises(ValueError, match="could be any of"):
        matcher.match(typed)


def test_two_folders_cannot_both_mean_a_bare_name(matcher):
    matcher.match("neutral/007.jpg")
    with pytest.raises(ValueError, match="both fit"):
        matcher.match("smiling/007.jpg")
