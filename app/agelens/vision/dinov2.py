"""Features from DINOv2-small on ONNX Runtime: two views of a face, pooled and averaged."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import isqrt
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agelens.errors import Unavailable
from agelens.files import written_whole
from agelens.vision.features import NAMES
from agelens.vision.stored import Pixels, Window, cut

REPOSITORY = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
PATCH = 14
WIDTH = 384


@dataclass(frozen=True)
class View:
    grid: int  # patches a side
    mirrored: bool
    aligned: Window
    whole: Window

    def of(self, stored: bytes) -> Pixels:
        pixels = cut(stored, (PATCH * self.grid,) * 2, aligned=self.aligned, whole=self.whole)
        return pixels[:, ::-1] if self.mirrored else pixels


# Two views that differ in both scale and side beat one view averaged with its mirror image.
HEAD = View(16, mirrored=True, aligned=Window(0.9, 0.04), whole=Window(1))
FACE = View(12, mirrored=False, aligned=Window(0.6, 0.04), whole=Window(0.65, 0.04))
VIEWS = (HEAD, FACE)
GRIDS = [view.grid for view in VIEWS]


class Dinov2:
    name = NAMES["dinov2"]
    dimensions = 4 * WIDTH

    def __init__(self, graph: Path) -> None:
        # ONNX Runtime reports to its maker, unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from onnxruntime.capi.onnxruntime_pybind11_state import (
            Fail,
            InvalidArgument,
            InvalidProtobuf,
        )

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a view to each core scales better than splitting one
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except (Fail, InvalidArgument, InvalidProtobuf) as error:
            raise Unavailable(f"{graph} is damaged. Delete it and try again.") from error

    def extract(self, stored_images: Sequence[bytes]) -> NDArray[np.float32]:
        with ThreadPoolExecutor(usable_cores()) as threads:
            pooled = list(threads.map(self._pooled, product(stored_images, VIEWS)))
        return np.array(pooled, np.float32).reshape(-1, len(VIEWS), self.dimensions).mean(axis=1)

    def tokens(self, pixels: Pixels) -> NDArray[np.float32]:
        """(1 + grid², WIDTH): the class token, then the patches, for a picture of a view's size."""
        grid = len(pixels) // PATCH
        patches = pixels.reshape(grid, PATCH, grid, PATCH, 3).swapaxes(1, 2)
        first_place = sum(earlier**2 for earlier in GRIDS[: GRIDS.index(grid)])
        inputs = {
            "patches": patches.reshape(1, grid**2, -1).astype(np.float32),
            "places": first_place + np.arange(grid**2),
        }
        return self._session.run(None, inputs)[0][0]

    def _pooled(self, job: tuple[bytes, View]) -> NDArray[np.float32]:
        stored, view = job
        return pool(self.tokens(view.of(stored)))


def pool(tokens: NDArray[np.float32]) -> NDArray[np.float32]:
    """The class token, and the means of all patches and of the central columns' two halves."""
    grid = isqrt(len(tokens))
    patches = tokens[1:].reshape(grid, grid, -1)
    upper, lower = np.split(patches[:, grid // 4 : -(grid // 4)], 2)
    means = [part.mean(axis=(0, 1)) for part in (patches, upper, lower)]
    return np.concatenate([tokens[0], *means])


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def load_dinov2(cache_dir: Path, weights_dir: Path | None) -> Dinov2:
    graph = cache_dir / f"{Dinov2.name}.onnx"
    if not graph.exists():
        _write_graph(weights_dir, graph)
    return Dinov2(graph)


def _write_graph(weights_dir: Path | None, graph: Path) -> None:
    # Imported here: they take a second to load, and are needed once on each machine.
    from safetensors.numpy import load

    from agelens.vision.dinov2_graph import build_graph
    from agelens.vision.hub import model_file

    path = model_file(REPOSITORY, WEIGHTS_FILE, folder=weights_dir, setting="AGELENS_DINOV2_DIR")
    weights = path.read_bytes()
    # Other weights would give other features under the same name.
    if hashlib.sha256(weights).hexdigest() != WEIGHTS_SHA256:
        raise Unavailable(f"{path} is not {REPOSITORY}'s weights. Delete it and download it again.")
    try:
        graph.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(graph) as draft:  # so that another process never reads half a graph
            draft.write_bytes(build_graph(load(weights), GRIDS).SerializeToString())
    except OSError as error:
        raise Unavailable(
            f"{graph} could not be written ({error.strerror}). "
            "Set AGELENS_CACHE_DIR to a writable folder with 30 MB free."
        ) from error
