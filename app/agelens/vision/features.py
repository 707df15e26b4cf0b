"""The two feature extractors, behind one interface."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from agelens.config import Config
from agelens.terms import FeatureKind

# Stored with every vector and model. Any change to what an extractor computes needs a new version.
NAMES: dict[str, str] = {"dinov2": "dinov2-small-v1", "lbp": "lbp-v1"}


class Extractor(Protocol):
    """Safe to share between threads."""

    name: str
    dimensions: int

    def extract(self, stored_images: Sequence[bytes]) -> NDArray[np.float32]:
        """(n, dimensions), from JPEGs that `prepare` made. A row depends on its own image only."""


def load_extractor(kind: FeatureKind, config: Config) -> Extractor:
    """Raises Unavailable, with the remedy, if DINOv2's weights cannot be had."""
    # Imported here, so that reading NAMES does not load ONNX Runtime or OpenCV.
    if kind == "lbp":
        from agelens.vision.lbp import Lbp

        return Lbp()
    from agelens.vision.dinov2 import load_dinov2

    return load_dinov2(config.cache_dir, config.dinov2_dir)
