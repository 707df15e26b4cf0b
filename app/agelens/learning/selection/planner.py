"""The `learn` design: how a budget of ratings is spent, one round at a time."""

import numpy as np

from agelens.learning.selection.clusters import representatives
from agelens.learning.selection.pool import Pick, Pool
from agelens.learning.selection.variance import most_informative_ratings

PANEL = "panel"
PANEL_RATERS = 3
REPRESENTATIVES = 50
SMALLEST_ROUND, LARGEST_ROUND = 300, 1000
LARGEST_PANEL = 400

Round = dict[str, list[Pick]]  # by the strategy's name, in the order to be rated


def panel_size(budget: int, n_faces: int) -> int:
    """50 faces at a budget of 650, growing with its root, for at most a quarter of the budget."""
    return int(
        min(50 * np.sqrt(budget / 650), budget / 4 / PANEL_RATERS, n_faces / 2, LARGEST_PANEL)
    )


def round_size(budget: int) -> int:
    return int(np.clip(budget // 5, SMALLEST_ROUND, LARGEST_ROUND))


def next_round(
    pool: Pool, *, budget: int, unplanned: int, opening: bool, rng: np.random.Generator
) -> Round:
    """At most `unplanned` more ratings. The opening round needs no ratings to have been given."""
    if opening:
        # The panel is drawn first, from all faces alike, so that it is a fair sample of them.
        panel = _panel(
            pool, min(panel_size(budget, len(pool.planned)), unplanned // PANEL_RATERS), rng
        )
        wanted = min(REPRESENTATIVES, max(1, budget // 4)) - int(np.count_nonzero(pool.planned))
        left = unplanned - sum(pick.ratings for pick in panel)
        clusters = representatives(pool.after(panel), max(0, min(wanted, left)), rng)
        if clusters or panel:
            return {"clusters": clusters, PANEL: panel}
    return {"variance": most_informative_ratings(pool, min(round_size(budget), unplanned), rng)}


def _panel(pool: Pool, size: int, rng: np.random.Generator) -> list[Pick]:
    missing = np.maximum(PANEL_RATERS - pool.planned, 0)
    able = np.arange(len(missing)) if pool.room is None else np.flatnonzero(pool.room >= missing)
    reason = "Drawn at random for the panel that measures how much raters disagree"
    return [Pick(int(face), reason, int(missing[face])) for face in rng.permutation(able)[:size]]
