"""From a study's labels to an AgeModel: targets, weights, the prior, the focus and the experts."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import clone

from agelens.errors import InvalidInput
from agelens.learning.arrays import Floats, Ints, at_most
from agelens.learning.inputs import AgeScale, Labels, ModelOptions
from agelens.learning.kernel import Scaler, squared_distances
from agelens.learning.model import MAX_PRIORS, AgeModel, blend, strangeness
from agelens.learning.regressor import ManifoldRegressor
from agelens.learning.residuals import Residuals
from agelens.learning.weights import focus_profile, precision

EXPERTS = ((5.0, 8.0), (27.0, 12.0), (60.0, 18.0))  # centre and width, in years
STRANGE_MARGIN = 1.1  # times the strangeness that 98% of the study's own faces stay under


@dataclass(frozen=True)
class Problem:
    """The rated faces as the regressor sees them."""

    scaler: Scaler
    scale: AgeScale
    warped: bool
    x: Floats
    unlabelled: Floats
    ages: Floats
    count: Ints
    groups: Ints
    weights: Floats
    offsets: Floats  # what the prior model accounts for
    prior: AgeModel | None
    prior_slope: float

    @property
    def targets(self) -> Floats:
        return (self.scale.warp(self.ages) if self.warped else self.ages) - self.offsets

    def fit(
        self,
        regressor: ManifoldRegressor,
        rows: Ints | slice = slice(None),
        profile: Floats | float = 1.0,
    ) -> ManifoldRegressor:
        return clone(regressor).fit(
            self.x[rows],
            self.targets[rows],
            (self.weights * profile)[rows],
            unlabelled=self.unlabelled,
            groups=self.groups[rows],
        )

    def in_years(self, values: Floats) -> Floats:
        return self.scale.in_years(values + self.offsets, warped=self.warped)

    def residuals(self, predicted: Floats) -> Residuals:
        return Residuals(self.scale, self.ages, predicted, self.count, self.groups)


@dataclass(frozen=True)
class Fit:
    problem: Problem
    general: ManifoldRegressor  # tuned, with no focus
    model: AgeModel
    residuals: Residuals


def fit_model(
    features: Floats,
    labels: Labels,
    scale: AgeScale,
    options: ModelOptions,
    prior: AgeModel | None = None,
) -> Fit:
    """The `paper` preset takes no prior, focus or experts: it is the paper's model alone."""
    labels.check_trainable()
    paper = options.preset == "paper"
    regressor = ManifoldRegressor.paper() if paper else ManifoldRegressor()
    regressor.set_params(random_state=options.seed)
    problem = pose(features, labels, scale, regressor, warped=not paper, prior=prior)
    general = problem.fit(regressor)
    members, experts = ([general], []) if paper else _members(problem, general, options)
    gates = np.array(experts).reshape(-1, 2)
    out_of_fold = np.column_stack([problem.in_years(member.out_of_fold_) for member in members])
    residuals = problem.residuals(blend(out_of_fold, gates))

    sample = problem.scaler(features[:: max(1, len(features) // 500)])
    usual = np.quantile(strangeness(squared_distances(sample, general.basis_)), 0.98)
    model = AgeModel(
        scaler=problem.scaler,
        scale=scale,
        warped=problem.warped,
        sigma=float(general.sigma_),
        basis=general.basis_.astype(np.float32),
        coefficients=np.column_stack([member.dual_coef_ for member in members]),
        intercepts=np.array([member.intercept_ for member in members]),
        experts=gates,
        half_widths=residuals.half_widths(),
        strangest=STRANGE_MARGIN * float(usual),
        prior=problem.prior,
        prior_slope=problem.prior_slope,
    )
    return Fit(problem, general, model, residuals)


def pose(
    features: Floats,
    labels: Labels,
    scale: AgeScale,
    regressor: ManifoldRegressor,
    *,
    warped: bool,
    prior: AgeModel | None = None,
) -> Problem:
    """Unwarped, the weights are the paper's 1 / w(y)²; warped, each mean's precision."""
    rated, scaler = labels.rated, Scaler.fit(features)
    ages, count = labels.mean[rated], labels.count[rated]
    unrated = np.setdiff1d(np.arange(len(features)), rated, assume_unique=True)
    extra = at_most(
        regressor.max_unlabelled, unrated, np.random.default_rng(regressor.random_state)
    )
    problem = Problem(
        scaler=scaler,
        scale=scale,
        warped=warped,
        x=scaler(features[rated]),
        unlabelled=scaler(features[extra]),
        ages=ages,
        count=count,
        groups=labels.groups,
        weights=precision(count) if warped else scale.sd_at(ages) ** -2,
        offsets=np.zeros(len(rated)),
        prior=None,
        prior_slope=0.0,
    )
    return _with_prior(problem, prior, features[rated]) if prior and warped else problem


def _with_prior(problem: Problem, prior: AgeModel, features: Floats) -> Problem:
    """The prior counts for as much as its predictions go with this study's ratings."""
    if prior.n_priors >= MAX_PRIORS:
        raise InvalidInput(
            f"The starting model already builds on {MAX_PRIORS} others, which is the limit. "
            "Start from a study that was trained on its own ratings alone."
        )
    guesses = problem.scale.warp(prior.predict(features).age)
    covariance = np.cov(guesses, problem.targets, aweights=problem.weights)
    slope = float(np.clip(covariance[0, 1] / max(covariance[0, 0], 1e-9), 0, 1))
    return replace(problem, offsets=slope * guesses, prior=prior, prior_slope=slope)


def settled(fitted: ManifoldRegressor, rows: int) -> ManifoldRegressor:
    """A regressor for `rows` labels that keeps the tuned σ, lλ and lμ."""
    more = len(fitted.out_of_fold_) / rows
    return clone(fitted).set_params(
        sigma=fitted.sigma_, lam=fitted.lam_ * more, mu=fitted.mu_ * more
    )


def _members(
    problem: Problem, general: ManifoldRegressor, options: ModelOptions
) -> tuple[list[ManifoldRegressor], list[tuple[float, float]]]:
    """The regressors to blend, and the focus of each one after the first."""
    foci = [] if options.focus_age is None else [(options.focus_age, options.focus_width)]
    if options.combine:
        foci = foci or list(EXPERTS)
    if not foci:
        return [general], []
    # Weights that followed a single noisy rating would pull predictions towards the focus.
    ages = problem.residuals(problem.in_years(general.out_of_fold_)).assisted()
    regressor = settled(general, len(ages))
    focused = [problem.fit(regressor, profile=focus_profile(ages, *focus)) for focus in foci]
    return ([general, *focused], foci) if options.combine else (focused, [])
