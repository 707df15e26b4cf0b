"""AgeLens measures how old faces look."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from agelens.predictor import Predictor


def load_model(path: "str | PathLike[str]") -> "Predictor":
    """Open an exported model file. It predicts with no server and no database."""
    # Imported here, because every command imports this package and most need no NumPy.
    from agelens.predictor import Predictor

    return Predictor.load(path)
