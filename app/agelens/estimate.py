"""What a model says about one face."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """How old one face looks. It is no proof of anyone's age."""

    image: str
    age: float
    low: float  # the 90% interval for the mean guess of many raters
    high: float
    age_group: str
    face: int  # from the left of its photo, counting from 1
    face_found: bool  # if not, the whole photo stood in for a face
    unusual: bool  # unlike the study's faces, so the age is not to be relied on
    group_disagrees: bool  # `age` falls outside `age_group`
    group_probabilities: dict[str, float] | None  # None if the model has no classifier


def probability_column(age_group: str) -> str:
    """A heading that R and pandas take as a name: p_13_19, p_66_up."""
    return f"p_{age_group.replace('-', '_').replace('+', '_up')}"
