"""A fitted age model: arrays and numbers only, so that predicting needs nothing but NumPy."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from agelens.errors import InvalidInput
from agelens.learning.arrays import Bools, Floats, blocks
from agelens.learning.inputs import AgeScale
from agelens.learning.kernel import Scaler, gaussian, squared_distances
from agelens.learning.weights import bell

FORMAT = 1
MAX_PRIORS = 3
NEIGHBOUR = 5  # a photo's strangeness is its distance to this nearest face of the basis
_ARRAYS = ("basis", "coefficients", "intercepts", "experts", "half_widths")


@dataclass(frozen=True)
class Prediction:
    age: Floats
    low: Floats  # the 90% interval for the perceived age: the mean of many raters
    high: Floats
    unlike: Bools  # the photo is unlike the study's faces, so neither is to be relied on


def blend(ages: Floats, experts: Floats) -> Floats:
    """(n, 1 + e) ages by the general model and by each expert, (e, 2) centres and widths -> (n,).

    An expert has most say where the general model's answer lies near its centre.
    """
    say = np.column_stack([np.full(len(ages), 0.25), bell(ages[:, :1], *experts.T)])
    return np.vecdot(ages, say) / say.sum(axis=1)


def strangeness(squared: Floats) -> Floats:
    """From (n, b) squared distances to the basis."""
    rank = min(NEIGHBOUR, squared.shape[1]) - 1
    return np.partition(squared, rank, axis=1)[:, rank]


@dataclass(frozen=True)
class AgeModel:
    """One or more kernel expansions on one basis, which differ in how they weighted the ages."""

    scaler: Scaler
    scale: AgeScale
    warped: bool  # whether the expansions give warped ages or years
    sigma: float
    basis: Floats  # (b, d), scaled
    coefficients: Floats  # (b, 1 + e)
    intercepts: Floats  # (1 + e,)
    experts: Floats  # (e, 2)
    half_widths: Floats  # of the interval on the warped axis, at each age of the scale
    strangest: float  # the most that a face like the study's is expected to show
    prior: "AgeModel | None" = None  # another study's model, which the expansions correct
    prior_slope: float = 0.0

    @property
    def n_features(self) -> int:
        return self.basis.shape[1]

    @property
    def n_priors(self) -> int:
        return 0 if self.prior is None else 1 + self.prior.n_priors

    def predict(self, features: Floats) -> Prediction:
        """From (n, d) features, by the extractor that the model was trained with."""
        if features.ndim != 2 or features.shape[1] != self.n_features:
            raise InvalidInput(f"This model needs {self.n_features} features for each face.")
        age, strange = np.empty(len(features)), np.empty(len(features))
        for rows in blocks(len(features)):
            part = features[rows].astype(np.float32, copy=False)
            squared = squared_distances(self.scaler(part), self.basis)
            values = gaussian(squared, self.sigma) @ self.coefficients + self.intercepts
            if self.prior is not None:
                values += self.prior_slope * self.scale.warp(self.prior.predict(part).age)[:, None]
            age[rows] = blend(self.scale.in_years(values, warped=self.warped), self.experts)
            strange[rows] = strangeness(squared)
        middle, half = self.scale.warp(age), np.interp(age, self.scale.ages, self.half_widths)
        low, high = self.scale.unwarp(middle - half), self.scale.unwarp(middle + half)
        return Prediction(age, low, high, strange > self.strangest)

    def to_parts(self) -> tuple[dict[str, Floats], dict[str, Any]]:
        """Named arrays and JSON values, which `from_parts` turns back into the model."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays |= {"centre": self.scaler.centre, "factor": self.scaler.factor}
        arrays |= {"ages": self.scale.ages, "sd": self.scale.sd}
        values: dict[str, Any] = {
            "format": FORMAT,
            "warped": self.warped,
            "sigma": self.sigma,
            "strangest": self.strangest,
            "prior_slope": self.prior_slope,
            "prior": None,
        }
        if self.prior is not None:
            prior_arrays, values["prior"] = self.prior.to_parts()
            arrays |= {f"prior.{name}": array for name, array in prior_arrays.items()}
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}, values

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
        model = cls(
            scaler=Scaler(arrays["centre"], arrays["factor"]),
            scale=AgeScale(arrays["ages"], arrays["sd"]),
            warped=bool(values["warped"]),
            sigma=float(values["sigma"]),
            strangest=float(values["strangest"]),
            prior_slope=float(values["prior_slope"]),
            **{name: arrays[name] for name in _ARRAYS},  # type: ignore[arg-type]
        )
        if values["format"] != FORMAT or priors_left < 0 or not model._is_sound(arrays):
            raise ValueError("inconsistent parts")
        if values["prior"] is None:
            return model
        inner = {
            name.removeprefix("prior."): array
            for name, array in arrays.items()
            if name.startswith("prior.")
        }
        return replace(model, prior=cls._read(inner, values["prior"], priors_left - 1))

    def _is_sound(self, arrays: dict[str, Floats]) -> bool:
        (size, dims), (members,) = self.basis.shape, self.intercepts.shape
        numbers = (np.array([self.sigma, self.strangest, self.prior_slope]), *arrays.values())
        return bool(
            all(array.dtype.kind == "f" and np.isfinite(array).all() for array in numbers)
            and min(size, self.sigma) > 0
            and self.scaler.centre.shape == self.scaler.factor.shape == (dims,)
            and self.coefficients.shape == (size, members)
            and self.experts.shape == (members - 1, 2)
            and (self.experts[:, 1] > 0).all()
            and self.half_widths.shape == self.scale.ages.shape
        )
