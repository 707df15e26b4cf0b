"""Where benchmarks find the research data and keep what is slow to compute."""

import os
from pathlib import Path

from agelens.config import Config

SHARED = Path(os.environ.get("AGELENS_SHARED_DIR", Path(__file__).resolve().parents[2] / "shared"))
DATA = SHARED / "data"
CACHE = Config().cache_dir / "benchmarks"
