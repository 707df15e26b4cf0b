"""Research data that may not be redistributed lives beside the checkout."""

import pytest

from benchmarks.common import SHARED


def shared_path(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs the research data: {path} is absent")
    return path
