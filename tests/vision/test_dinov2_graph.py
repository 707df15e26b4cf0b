"""The ONNX graph against the transformer written out in NumPy, at full precision."""

import numpy as np
import pytest
from onnx import numpy_helper
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from agelens.config import Config
from agelens.errors import Unavailable
from agelens.vision import dinov2, sketches
from agelens.vision.dinov2_graph import build_graph
from agelens.vision.hub import model_file


@pytest.fixture(scope="module")
def weights():
    try:
        return load_file(
            model_file(
                dinov2.REPOSITORY,
                dinov2.WEIGHTS_FILE,
                folder=Config().dinov2_dir,
                setting="AGELENS_DINOV2_DIR",
            )
        )
    except Unavailable as error:
        pytest.skip(str(error))


def bicubic(old, new):
    """(new, old): PyTorch's resampling along one axis, with Keys's kernel at a = -0.75."""
    taps = np.arange(-2, old + 2)
    d = np.abs((np.arange(new)[:, None] + 0.5) * old / new - 0.5 - taps)
    kernel = np.where(d < 1, 1.25 * d**3 - 2.25 * d**2 + 1, -0.75 * (d - 1) * (d - 2) ** 2) * (
        d < 2
    )
    return kernel @ np.eye(old)[taps.clip(0, old - 1)]


def plain_tokens(w, pixels):
    def linear(x, name):
        return x @ w[f"{name}.weight"].reshape(-1, x.shape[-1]).T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    grid = len(pixels) // 14
    normal = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    patches = normal.reshape(grid, 14, grid, 14, 3).transpose(0, 2, 4, 1, 3).reshape(grid**2, -1)
    positions = w["embeddings.position_embeddings"][0]
    x = linear(patches, "embeddings.patch_embeddings.projection")
    x += np.kron(bicubic(37, grid), bicubic(37, grid)) @ positions[1:]
    x = np.vstack([w["embeddings.cls_token"][0] + positions[0], x]).astype(np.float32)
    for layer in (f"encoder.layer.{number}" for number in range(12)):
        q, k, v = (
            linear(norm(x, f"{layer}.norm1"), f"{layer}.attention.attention.{part}")
            .reshape(-1, 6, 64)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        mixed = np.hstack(softmax(q @ k.mT / 8, axis=-1) @ v)
        x += w[f"{layer}.layer_scale1.lambda1"] * linear(mixed, f"{layer}.attention.output.dense")
        hidden = linear(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        active = hidden * (1 + erf(hidden / 2**0.5)) / 2
        x += w[f"{layer}.layer_scale2.lambda1"] * linear(active, f"{layer}.mlp.fc2")
    return norm(x, "layernorm")


def test_the_graph_computes_dinov2(weights, tmp_path):
    model = dinov2.load_dinov2(tmp_path, Config().dinov2_dir)
    assert [path.suffix for path in tmp_path.iterdir()] == [".onnx"]
    for view in dinov2.VIEWS:
        drawn = view.of(sketches.draw(50, seed=3))
        grain = np.random.default_rng(0).normal(0, 8, drawn.shape)  # as a photograph has
        pixels = (drawn + grain).clip(0, 255).astype(np.uint8)
        expected = dinov2.pool(plain_tokens(weights, pixels))
        error = dinov2.pool(model.tokens(pixels)) - expected
        assert np.linalg.norm(error) < 0.15 * np.linalg.norm(expected)


def test_no_pair_of_products_can_overflow_sixteen_bits(weights):
    constants = map(numpy_helper.to_array, build_graph(weights, [12]).graph.initializer)
    largest = [int(np.abs(values).max()) for values in constants if values.dtype == np.int8]
    assert len(largest) == 12 * 6
    assert 2 * 255 * max(largest) < 2**15
