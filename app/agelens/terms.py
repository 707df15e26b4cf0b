"""The choices and bounds that every layer shares. Importing them costs nothing."""

from typing import Literal

Design = Literal["learn", "paper", "survey"]
FeatureKind = Literal["dinov2", "lbp"]
FaceMode = Literal["largest", "all", "as-is"]
Preset = Literal["default", "paper"]

MIN_AGE, MAX_AGE = 0, 110
MAX_INTEGER = 2**31 - 1  # of an id or a count, as PostgreSQL stores it
