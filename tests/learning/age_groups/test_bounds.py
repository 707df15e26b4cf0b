import pytest
from hypothesis import given
from hypothesis import strategies as st

from agelens.errors import InvalidInput
from agelens.learning.age_groups.bounds import AgeGroups

bounds = st.sets(st.integers(1, 110), min_size=1, max_size=19).map(lambda s: tuple(sorted(s)))


def test_the_default_is_the_papers_seven_groups():
    assert AgeGroups().labels == ("0-2", "3-7", "8-12", "13-19", "20-36", "37-65", "66+")


def test_ages_count_in_completed_years():
    assert AgeGroups().assign([0, 2.9, 3, 19.9, 20, 66, 116]).tolist() == [0, 0, 1, 3, 4, 6, 6]


def test_a_group_of_one_year_is_named_by_it():
    assert AgeGroups((17, 18)).labels == ("0-16", "17", "18+")


@pytest.mark.parametrize("text", ["13,18,65", " 13; 18; 65+ ", "0, 13 18, 65,", "１３ 18 65"])
def test_bounds_are_read_as_typed(text):
    assert AgeGroups.parse(text).bounds == (13, 18, 65)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "between 1 and 19"),
        ("0", "between 1 and 19"),
        ("18, 13", "13 follows 18"),
        ("18, 18", "18 follows 18"),
        ("0-12, 13-19", "“0-12” is not a whole age"),
        ("17.5", "not a whole age"),
        ("18, 200", "between 1 and 110"),
        ("9" * 5000, "not a whole age"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_bounds_name_their_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        AgeGroups.parse(text)


@given(bounds, st.integers(0, 120))
def test_an_age_lies_in_the_range_that_its_label_names(starts, age):
    groups = AgeGroups.parse(", ".join(map(str, starts)))
    ends = groups.labels[groups.assign(age)].replace("+", "-120").split("-")
    assert int(ends[0]) <= age <= int(ends[-1])
