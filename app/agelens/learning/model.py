"""A fitted age model: arrays and numbers only, so that predicting needs nothing but NumPy."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from agelens.errors import InvalidInput
from agelens.learning.arrays import Bools, Floats, blocks
from agelens.learning.combination import N_MEMBERS, N_TERMS, Combination
from agelens.learning.embedding import Embedding
from agelens.learning.inputs import AgeScale
from agelens.learning.kernel import gaussian, squared_distances

FORMAT = 1
MAX_PRIORS = 3


@dataclass(frozen=True)
class Prediction:
    age: Floats
    low: Floats  # the 90% interval for the perceived age: the mean of many raters
    high: Floats
    unlike: Bools  # the photo is unlike the study's faces, so neither is to be relied on


@dataclass(frozen=True)
class Prior:
    """Another study's model, whose warped predictions are mapped by a line to this study's."""

    model: "AgeModel"
    slope: float
    intercept: float

    def expects(self, features: Floats, scale: AgeScale) -> Floats:
        return self.intercept + self.slope * scale.warp(self.model.predict(features).age)


@dataclass(frozen=True)
class AgeModel:
    """features -> embedding -> a kernel expansion for each member -> combination -> years."""

    embedding: Embedding
    scale: AgeScale
    warped: bool  # whether the general model's axis is the warped age or years
    sigma: float
    basis: Floats  # (b, k), embedded
    coefficients: Floats  # (b, members)
    intercepts: Floats  # (members,)
    combination: Combination
    half_widths: Floats  # of the interval on the warped axis, at each age of the scale
    strangest: float  # the most that a face like the study's is expected to show
    prior: Prior | None = None  # the expansions then hold only the corrections to it

    @property
    def n_features(self) -> int:
        return len(self.embedding.centre)

    @property
    def n_priors(self) -> int:
        return 0 if self.prior is None else 1 + self.prior.model.n_priors

    def predict(self, features: Floats) -> Prediction:
        """From (n, d) features, by the extractor that the model was trained with."""
        if features.ndim != 2 or features.shape[1] != self.n_features:
            raise InvalidInput(f"This model needs {self.n_features} features for each face.")
        values, strangeness = np.empty((2, len(features)))
        for rows in blocks(len(features)):
            part = features[rows].astype(np.float32, copy=False)
            points, strangeness[rows] = self.embedding.locate(part)
            # Double precision: a wide kernel's large coefficients nearly cancel.
            kernel = gaussian(squared_distances(points.astype(np.float64), self.basis), self.sigma)
            answers = kernel @ self.coefficients + self.intercepts
            if self.prior is not None:
                answers += self.combination.targets(self.prior.expects(part, self.scale))
            values[rows] = self.combination(answers)
        age = self.scale.in_years(values, warped=self.warped)
        middle, half = self.scale.warp(age), np.interp(age, self.scale.ages, self.half_widths)
        low, high = self.scale.unwarp(middle - half), self.scale.unwarp(middle + half)
        return Prediction(age, low, high, strangeness > self.strangest)

    def to_parts(self) -> tuple[dict[str, Floats], dict[str, Any]]:
        """Named arrays and JSON values, which `from_parts` turns back into the model."""
        arrays = {
            "centre": self.embedding.centre,
            "factor": self.embedding.factor,
            "axes": self.embedding.axes,
            "ages": self.scale.ages,
            "sd": self.scale.sd,
            "basis": self.basis,
            "coefficients": self.coefficients,
            "intercepts": self.intercepts,
            "combination": self.combination.coefficients,
            "half_widths": self.half_widths,
        }
        values: dict[str, Any] = {
            "format": FORMAT,
            "familiar": self.embedding.familiar,
            "warped": self.warped,
            "sigma": self.sigma,
            "strangest": self.strangest,
            "combination": [self.combination.centre, self.combination.spread],
            "prior": None,
        }
        if self.prior is not None:
            inner_arrays, inner_values = self.prior.model.to_parts()
            values["prior"] = [inner_values, self.prior.slope, self.prior.intercept]
            arrays |= {f"prior.{name}": array for name, array in inner_arrays.items()}
        return {k: np.ascontiguousarray(a) for k, a in arrays.items() if a is not None}, values

    @classmethod
    def from_parts(cls, arrays: dict[str, Floats], values: dict[str, Any]) -> Self:
        try:
            return cls._read(arrays, values, MAX_PRIORS)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InvalidInput(
                "The age model is damaged, or comes from a newer version of AgeLens."
            ) from error

    @classmethod
    def _read(cls, arrays: dict[str, Floats], values: dict[str, Any], priors_left: int) -> Self:
        if values["format"] != FORMAT or priors_left < 0:
            raise ValueError("unknown format")
        prior = None
        if values["prior"] is not None:
            inner_values, slope, intercept = values["prior"]
            inner = {k.removeprefix("prior."): a for k, a in arrays.items() if "." in k}
            inner_model = cls._read(inner, inner_values, priors_left - 1)
            prior = Prior(inner_model, float(slope), float(intercept))
        centre, spread = values["combination"]
        model = cls(
            embedding=Embedding(
                arrays["centre"], arrays["factor"], arrays.get("axes"), int(values["familiar"])
            ),
            scale=AgeScale(arrays["ages"], arrays["sd"]),
            warped=bool(values["warped"]),
            sigma=float(values["sigma"]),
            basis=arrays["basis"],
            coefficients=arrays["coefficients"],
            intercepts=arrays["intercepts"],
            combination=Combination(float(centre), float(spread), arrays.get("combination")),
            half_widths=arrays["half_widths"],
            strangest=float(values["strangest"]),
            prior=prior,
        )
        if not model._is_sound(arrays):
            raise ValueError("inconsistent parts")
        return model

    def _is_sound(self, arrays: dict[str, Floats]) -> bool:
        (size, dims), combination = self.basis.shape, self.combination
        members = N_MEMBERS if "combination" in arrays else 1
        width = self.n_features if "axes" in arrays else dims
        shapes = {
            "centre": (width,),
            "factor": (width,),
            "axes": (width, dims),
            "coefficients": (size, members),
            "intercepts": (members,),
            "combination": (N_TERMS,),
            "half_widths": self.scale.ages.shape,
        }
        numbers = [self.sigma, self.strangest, combination.centre, combination.spread]
        numbers += [] if self.prior is None else [self.prior.slope, self.prior.intercept]
        return (
            all(arrays[name].shape == shape for name, shape in shapes.items() if name in arrays)
            and all(a.dtype.kind == "f" and np.isfinite(a).all() for a in arrays.values())
            and bool(np.isfinite(numbers).all())
            and min(self.sigma, combination.spread) > 1e-9
        )
