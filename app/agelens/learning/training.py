"""One training run: the model, its predictions for the whole pool, and how good it is."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields

import numpy as np

from agelens.learning.arrays import Floats, blocks
from agelens.learning.fitting import Fit, fit_model, settled
from agelens.learning.inputs import MIN_PEOPLE, AgeScale, Labels, ModelOptions
from agelens.learning.model import AgeModel, Prediction
from agelens.learning.results import CurvePoint, Report, Score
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
    fit = fit_model(features, labels, scale, options, prior)
    progress(0.4, "Measuring its error")
    report = _report(fit, labels, options)

    parts = []
    for rows in blocks(len(features)):
        progress(0.6 + 0.4 * rows.start / len(features), "Predicting every face")
        parts.append(fit.model.predict(features[rows]))
    columns = (np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Prediction))

    out_of_fold, assisted = np.full((2, len(features)), np.nan)
    out_of_fold[labels.rated] = fit.residuals.predicted
    assisted[labels.rated] = fit.residuals.assisted()
    return TrainingResult(fit.model, Prediction(*columns), out_of_fold, assisted, report)


def _report(fit: Fit, labels: Labels, options: ModelOptions) -> Report:
    problem, general, seed = fit.problem, fit.general, options.seed
    overall, *brackets = score(fit.residuals, seed)
    panel = np.flatnonzero([] if labels.panel is None else labels.panel[labels.rated])
    unfocused: list[Score] = []
    if options.focus_age is not None and options.preset != "paper":
        unfocused = score(problem.residuals(problem.in_years(general.out_of_fold_)), seed)[1:]
    n_ratings = int(problem.count.sum())
    tuned = {"sigma": general.sigma_, "lam": general.lam_, "mu": general.mu_}
    return Report(
        n_faces=len(labels.count),
        n_rated=len(labels.rated),
        n_ratings=n_ratings,
        settings=asdict(options)
        | {name: float(value) for name, value in tuned.items()}
        | {"basis": len(general.basis_), "prior_slope": problem.prior_slope},
        overall=overall,
        panel=score(fit.residuals, seed, panel)[0] if len(panel) >= MIN_FACES else None,
        brackets=brackets,
        unfocused=unfocused,
        learning_curve=[*_smaller_studies(fit, seed), CurvePoint(n_ratings, overall)],
    )


def _smaller_studies(fit: Fit, seed: int) -> list[CurvePoint]:
    """The error with nested random shares of the rated people, always scored on all of them."""
    problem, points = fit.problem, []
    for share in CURVE_SHARES:
        cut = whole_groups(
            problem.groups, int(share * len(problem.ages)), np.random.default_rng(seed)
        )
        people = np.unique(problem.groups[cut])
        rows = np.flatnonzero(np.isin(problem.groups, people))
        if len(people) < MIN_PEOPLE or len(rows) == len(problem.ages):
            continue
        smaller = problem.fit(settled(fit.general, len(rows)), rows)
        values = smaller.predict(problem.x)
        values[rows] = smaller.out_of_fold_
        result = score(problem.residuals(problem.in_years(values)), seed)[0]
        points.append(CurvePoint(int(problem.count[rows].sum()), result))
    return points
