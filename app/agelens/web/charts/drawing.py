"""Turns specs into pictures, in a process of its own.

vl-convert holds Python's lock for as long as it draws, which would stall every rater of a server,
and never gives back the memory of its JavaScript engine.
"""

import json
import subprocess
import sys
import threading
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

_PRINT_PPI = 300
_one_at_a_time = threading.Lock()


def draw(specs: Sequence[dict[str, Any]], kind: str) -> list[bytes]:
    """An "svg", "png" or "pdf" of each Vega-Lite spec."""
    command = [sys.executable, "-P", "-m", __name__, kind]
    with _one_at_a_time:
        drawn = subprocess.check_output(command, input=json.dumps(specs).encode())
    return [b64decode(line) for line in drawn.splitlines()]


def _picture(spec: dict[str, Any], kind: str) -> bytes:
    import vl_convert

    # The version is that of static/vendor/vega-lite.
    svg = vl_convert.vegalite_to_svg(spec, vl_version="6.4", allowed_base_urls=[])
    if kind == "png":
        return vl_convert.svg_to_png(svg, ppi=_PRINT_PPI)
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else svg.encode()


if __name__ == "__main__":
    for each in json.load(sys.stdin):
        print(b64encode(_picture(each, sys.argv[1])).decode())
