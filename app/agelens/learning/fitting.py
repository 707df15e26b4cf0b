"""From a study's labels to an AgeModel: targets, weights, the prior and the focus."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from agelens.errors import InvalidInput
from agelens.learning.arrays import Floats, Ints, at_most, blocks
from agelens.learning.combination import Combination
from agelens.learning.embedding import Embedding
from agelens.learning.inputs import AgeScale, Labels, ModelOptions
from agelens.learning.model import MAX_PRIORS, AgeModel, Prior
from agelens.learning.regressor import UNLABELLED, ManifoldRegressor
from agelens.learning.residuals import Residuals
from agelens.learning.weights import focus_profile, precision

STRANGE_MARGIN = 1.1  # times the strangeness that 98% of the study's own faces stay under


@dataclass(frozen=True)
class Problem:
    """The l rated faces as the regressor sees them."""

    labels: Labels
    scale: AgeScale
    warped: bool
    embedding: Embedding
    x: Floats  # (l, k)
    unlabelled: Floats
    values: Floats  # (l,) warped ages, or years
    weights: Floats
    combination: Combination
    prior: Prior | None
    offsets: Floats  # (l, members): what the prior accounts for

    def fit(self, regressor: ManifoldRegressor, rows: Ints | None = None) -> "Fit":
        """On `rows` if given. Either way every rated face gets an out-of-fold prediction."""
        rows = np.arange(len(self.x)) if rows is None else rows
        weights, groups = self.weights[rows], self.labels.groups[rows]
        targets = self.combination.targets(self.values[rows]) - self.offsets[rows]
        fitted = clone(regressor).fit(
            self.x[rows], targets, weights, unlabelled=self.unlabelled, groups=groups
        )
        predicted = np.empty(len(self.x))
        combination, predicted[rows] = self.combination.fit(
            fitted.out_of_fold_ + self.offsets[rows], self.values[rows], weights, groups
        )
        if len(rest := np.setdiff1d(np.arange(len(self.x)), rows)):
            predicted[rest] = combination(fitted.predict(self.x[rest]) + self.offsets[rest])
        residuals = Residuals(
            scale=self.scale,
            observed=self.labels.mean[self.labels.rated],
            predicted=self.scale.in_years(predicted, warped=self.warped),
            count=self.labels.effective_count,
            groups=self.labels.groups,
        )
        return Fit(self, fitted, combination, residuals)


@dataclass(frozen=True)
class Fit:
    problem: Problem
    regressor: ManifoldRegressor
    combination: Combination
    residuals: Residuals
    unfocused: Residuals | None = None

    def refit(self, rows: Ints) -> "Fit":
        """On these rows, keeping the tuned σ, lλ and lμ."""
        tuned, more = self.regressor, len(self.problem.x) / len(rows)
        if len(self.problem.unlabelled) > UNLABELLED:
            # The paper's 5,000 would make each refit as slow as the fit. Its λ depends on them.
            return self.problem.fit(clone(tuned).set_params(max_unlabelled=UNLABELLED), rows)
        kept = {"sigma": tuned.sigma_, "lam": tuned.lam_ * more, "mu": tuned.mu_ * more}
        return self.problem.fit(clone(tuned).set_params(**kept), rows)

    def discounting_strays(self) -> "Fit":
        problem = replace(
            self.problem, weights=precision(self.residuals.allowing_for_strays().count)
        )
        return replace(self, problem=problem).refit(np.arange(len(problem.x)))

    def focused(self, age: float, width: float) -> "Fit":
        # Weights that followed a single noisy rating would pull predictions towards the focus.
        profile = focus_profile(self.residuals.assisted(), age, width)
        problem = replace(self.problem, weights=self.problem.weights * profile)
        return replace(problem.fit(self.regressor), unfocused=self.residuals)

    def model(self, features: Floats) -> AgeModel:
        """`features` is the pool, from which the model learns what a usual photo is."""
        problem, regressor = self.problem, self.regressor
        _, strangeness = problem.embedding.locate(features[:: max(1, len(features) // 1000)])
        return AgeModel(
            embedding=problem.embedding,
            scale=problem.scale,
            warped=problem.warped,
            sigma=float(regressor.sigma_),
            basis=regressor.basis_,
            coefficients=regressor.dual_coef_,
            intercepts=regressor.intercept_ + np.zeros(regressor.dual_coef_.shape[1]),
            combination=self.combination,
            half_widths=self.residuals.half_widths(),
            strangest=STRANGE_MARGIN * max(float(np.quantile(strangeness, 0.98)), 1e-4),
            prior=problem.prior,
        )


def fit_study(
    features: Floats,
    labels: Labels,
    scale: AgeScale,
    options: ModelOptions,
    prior: AgeModel | None = None,
) -> Fit:
    """The `paper` preset takes no prior or experts: it is the paper's model alone."""
    labels.check_trainable()
    paper = options.preset == "paper"
    regressor = ManifoldRegressor.paper() if paper else ManifoldRegressor()
    regressor.set_params(random_state=options.seed)
    problem = pose(features, labels, scale, options, regressor.max_unlabelled)
    if prior is not None and not paper:
        problem = _with_prior(problem, prior, features)
    fit = problem.fit(regressor)
    if not paper:
        fit = fit.discounting_strays()
    if options.focus_age is None:
        return fit
    return fit.focused(options.focus_age, options.focus_width)


def pose(
    features: Floats, labels: Labels, scale: AgeScale, options: ModelOptions, n_unlabelled: int
) -> Problem:
    """The paper weights years by 1 / w(y)². The default warps them, and weights by precision."""
    paper, rated = options.preset == "paper", labels.rated
    embedding = Embedding.standardising(features) if paper else Embedding.fit(features)
    ages = labels.mean[rated]
    values = ages if paper else scale.warp(ages)
    unrated = np.setdiff1d(np.arange(len(features)), rated, assume_unique=True)
    extra = at_most(n_unlabelled, unrated, np.random.default_rng(options.seed))
    return Problem(
        labels=labels,
        scale=scale,
        warped=not paper,
        embedding=embedding,
        x=np.concatenate([embedding(features[rated[rows]]) for rows in blocks(len(rated))]),
        unlabelled=embedding(features[extra]),
        values=values,
        weights=scale.sd_at(ages) ** -2 if paper else precision(labels.effective_count),
        combination=Combination.around(values, experts=options.combine and not paper),
        prior=None,
        offsets=np.zeros((len(rated), 1)),
    )


def _with_prior(problem: Problem, model: AgeModel, features: Floats) -> Problem:
    """The prior counts for as much as its predictions go with this study's ratings."""
    if model.n_priors >= MAX_PRIORS:
        raise InvalidInput(
            f"The starting model already builds on {MAX_PRIORS} others, which is the limit. "
            "Start from a study that was trained on its own ratings alone."
        )
    guesses = problem.scale.warp(model.predict(features[problem.labels.rated]).age)
    covariance = np.cov(guesses, problem.values, aweights=problem.weights)
    slope = float(np.clip(covariance[0, 1] / max(covariance[0, 0], 1e-9), 0, 1))
    intercept = float(np.average(problem.values - slope * guesses, weights=problem.weights))
    offsets = problem.combination.targets(intercept + slope * guesses)
    return replace(problem, prior=Prior(model, slope, intercept), offsets=offsets)
