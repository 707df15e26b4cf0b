"""How well the survey statistics do on human ratings and on simulated crowds.

python -m benchmarks.survey
"""

from pathlib import Path

import numpy as np

from agelens.services.analysis.labels import fit_labels
from agelens.survey.arrays import Floats, Ints, moments
from agelens.survey.consensus import aggregate
from agelens.survey.curve import fit_curve
from agelens.survey.intervals import Effect
from agelens.survey.paired import paired_difference
from agelens.survey.rater_model import fit_raters
from agelens.survey.screening import screen
from agelens.survey.stopping import expected_ratings, totals_needed
from benchmarks.common import DATA
from tests.support import crowds


def adaptive_stopping(
    face: Ints, age: Floats, width: float, *, copies: int, minimum: int = 5
) -> tuple[float, float, float]:
    """Coverage of the full mean, ratings taken a face and ratings forecast, with replacement."""
    rng = np.random.default_rng(0)
    curve = fit_curve(face, age, resamples=0)
    n, truth, _ = moments(face, age)
    pool, first = age[np.argsort(face, kind="stable")], np.cumsum(n) - n
    source = np.tile(np.arange(len(n)), copies)

    drawn_face, drawn_age = np.zeros(0, dtype=np.int64), np.zeros(0)
    wanting = np.repeat(np.arange(len(source)), minimum)
    while len(wanting):
        more = pool[first[source[wanting]] + rng.integers(n[source[wanting]])]
        drawn_face, drawn_age = np.append(drawn_face, wanting), np.append(drawn_age, more)
        needed = totals_needed(drawn_face, drawn_age, curve, width=width)
        wanting = np.flatnonzero(needed > np.bincount(drawn_face))

    found = aggregate(drawn_face, drawn_age, curve)
    covered = (found.ci_low <= truth[source]) & (truth[source] <= found.ci_high)
    forecast = expected_ratings(curve, width=width, minimum=minimum, ages=truth)
    return covered.mean(), found.n.mean(), forecast


def careless_crowd(
    rng: np.random.Generator, source_face: Ints, source_age: Floats, per_rater: int = 30
) -> dict[str, float]:
    """Ten replayed ratings a face, a fifth by careless raters. Errors are mean absolute years."""
    truth = moments(source_face, source_age)[1]
    face, rater = crowds.deal(rng, len(truth), 10, per_rater)
    crowd = crowds.spoil(rng, face, crowds.replay(rng, source_face, source_age, face), rater)
    found = screen(*crowd.arrays)
    honest, full = crowd.kind == crowds.HONEST, found.n == per_rater
    flagged = found.random | found.constant

    def labels(raters: np.ndarray):
        kept = (column[raters[rater]] for column in crowd.arrays)
        return fit_labels(*kept, n_faces=len(truth))

    everyone, perfect, screened = labels(found.n > 0), labels(honest), labels(~found.careless)
    return {
        "careless flagged": flagged[~honest & full].mean(),
        "honest flagged": flagged[honest & full].mean(),
        "no exclusion": np.nanmean(np.abs(everyone.perceived_age - truth)),
        "perfect exclusion": np.nanmean(np.abs(perfect.perceived_age - truth)),
        "perceived_age": np.nanmean(np.abs(screened.perceived_age - truth)),
        "adjusted_age": np.nanmean(np.abs(screened.adjusted_age - truth)),
        "SD at 4, no exclusion": float(everyone.curve(4)),
        "SD at 4, screened": float(screened.curve(4)),
    }


def emotion_errors(folder: Path) -> tuple[float, float]:
    """The MAE of the plain mean and of the rater model on n-emotion."""
    columns = crowds.read_columns(folder / "answers.csv", "question", "worker", "answer")
    item, answer = columns[0].astype(int), columns[2].astype(float)
    worker = np.unique(columns[1], return_inverse=True)[1]
    asked, truth = crowds.read_columns(folder / "truth.csv", "question", "truth")
    plain, modelled = (
        np.abs(estimate[asked.astype(int)] - truth.astype(float)).mean()
        for estimate in (moments(item, answer)[1], fit_raters(item, answer, worker).age)
    )
    return plain, modelled


def paired_runs(
    rng: np.random.Generator,
    real_age: Floats,
    effect: float,
    *,
    runs: int,
    careless: float = 0.0,
    **design: float,
) -> list[Effect]:
    """Simulated paired studies, screened as by default. `careless` is the share of each kind."""
    found = []
    for _ in range(runs):
        crowd = crowds.spoil(rng, *crowds.paired_study(rng, real_age, effect, **design), careless)
        kept = ~screen(*crowd.arrays).careless[crowd.rater]
        face, age, rater = (column[kept] for column in crowd.arrays)
        found.append(paired_difference(face // 2, face % 2 == 1, age, rater).difference)
    return found


def main() -> None:
    rng = np.random.default_rng(0)
    omi = crowds.read_ratings(DATA / "omi/ratings.csv")[1:]
    curve = fit_curve(*omi)
    for first, last in ((2, 5), (35, 65)):
        sd = curve.sd[first : last + 1]
        print(f"omi SD at ages {first} to {last}: {sd.min():.2f} to {sd.max():.2f}")

    appa_real = crowds.read_ratings(DATA / "appa-real/ratings.csv")[1:]
    for width in (4, 6):
        coverage, taken, forecast = adaptive_stopping(*appa_real, width, copies=20)
        print(f"width {width}: covers {coverage:.1%}, {taken:.1f} a face, forecast {forecast:.1f}")

    for per_rater in (30, 20):
        runs = [careless_crowd(rng, *omi, per_rater) for _ in range(20)]
        print(f"careless crowd, {per_rater} ratings a rater")
        for name in runs[0]:
            print(f"  {name}: {np.mean([run[name] for run in runs]):.4f}")

    plain, modelled = emotion_errors(DATA / "n-emotion")
    print(f"n-emotion MAE: mean {plain:.2f}, rater model {modelled:.2f}, {modelled / plain:.3f}x")

    ages, conditions = crowds.read_columns(DATA / "london/faces.csv", "real_age", "condition")
    real_age = np.array([float(age or "nan") for age in ages[conditions == "neutral"]])
    real_age = np.nan_to_num(real_age, nan=np.nanmedian(real_age))
    designs = ({}, {"careless": 0.1}, {"rater_effect_sd": 2.0})
    for design, effect in ((design, effect) for design in designs for effect in (3, 0)):
        found = paired_runs(rng, real_age, effect, runs=1000, **design)
        mean = np.mean([each.value for each in found])
        covered = np.mean([each.low <= effect <= each.high for each in found])
        print(f"paired, effect {effect}, {design}: estimate {mean:.2f}, covers {covered:.1%}")


if __name__ == "__main__":
    main()
