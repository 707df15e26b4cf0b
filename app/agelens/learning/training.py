"""One training run: the model, its predictions for the whole pool, and how good it is."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields

import numpy as np

from agelens.learning.arrays import Floats, blocks
from agelens.learning.fitting import Fit, fit_study
from agelens.learning.inputs import MIN_PEOPLE, AgeScale, Labels, ModelOptions
from agelens.learning.model import AgeModel, Prediction
from agelens.learning.results import CurvePoint, Report
from agelens.learning.scoring import MIN_FACES, score
from agelens.learning.validation import whole_groups

CURVE_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)


@dataclass(frozen=True)
class TrainingResult:
    model: AgeModel
    predictions: Prediction  # for every face of the pool
    out_of_fold: Floats  # by the model without that person's ratings; NaN where unrated
    assisted: Floats  # the ratings blended with that prediction; NaN where unrated
    report: Report


def train(
    features: Floats,
    labels: Labels,
    scale: AgeScale,
    options: ModelOptions | None = None,
    *,
    prior: AgeModel | None = None,
    progress: Callable[[float, str], None] = lambda _fraction, _step: None,
) -> TrainingResult:
    """`features` is (n, d) for the whole pool, and is never copied. `progress` may raise."""
    options = options or ModelOptions()
    progress(0.0, "Tuning and fitting the model")
    fit = fit_study(features, labels, scale, options, prior)
    model = fit.model(features)
    progress(0.4, "Measuring its error")
    report = _report(fit, labels, options)

    parts = []
    for rows in blocks(len(features)):
        progress(0.6 + 0.4 * rows.start / len(features), "Predicting every face")
        parts.append(model.predict(features[rows]))
    columns = (np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Prediction))

    out_of_fold, assisted = np.full((2, len(features)), np.nan)
    out_of_fold[labels.rated] = fit.residuals.predicted
    assisted[labels.rated] = fit.residuals.assisted()
    return TrainingResult(model, Prediction(*columns), out_of_fold, assisted, report)


def _report(fit: Fit, labels: Labels, options: ModelOptions) -> Report:
    regressor, prior, seed = fit.regressor, fit.problem.prior, options.seed
    overall, *brackets = score(fit.residuals, seed)
    panel = np.flatnonzero([] if labels.panel is None else labels.panel[labels.rated])
    n_ratings = int(labels.count[labels.rated].sum())
    found = {
        "sigma": float(regressor.sigma_),
        "lam": float(regressor.lam_),
        "mu": float(regressor.mu_),
        "basis": len(regressor.basis_),
        "combine": fit.combination.coefficients is not None,
        "prior_slope": prior.slope if prior else None,
    }
    return Report(
        n_faces=len(labels.count),
        n_rated=len(labels.rated),
        n_ratings=n_ratings,
        settings=asdict(options) | found,
        overall=overall,
        panel=score(fit.residuals, seed, panel)[0] if len(panel) >= MIN_FACES else None,
        brackets=brackets,
        unfocused=score(fit.unfocused, seed)[1:] if fit.unfocused else [],
        learning_curve=[*_smaller_studies(fit, labels, seed), CurvePoint(n_ratings, overall)],
    )


def _smaller_studies(fit: Fit, labels: Labels, seed: int) -> list[CurvePoint]:
    """The error with nested random shares of the rated people, always scored on all of them."""
    groups, counts, points = labels.groups, labels.count[labels.rated], {}
    for share in CURVE_SHARES:
        cut = whole_groups(groups, int(share * len(groups)), np.random.default_rng(seed))
        people = np.unique(groups[cut])
        rows = np.flatnonzero(np.isin(groups, people))
        if len(people) >= MIN_PEOPLE and len(rows) < len(groups):
            points[int(counts[rows].sum())] = score(fit.refit(rows).residuals, seed)[0]
    return [CurvePoint(*point) for point in points.items()]
