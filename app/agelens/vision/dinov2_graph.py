"""DINOv2's transformer as an ONNX graph, built from its weights with no PyTorch.

M. Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision", TMLR 2024.
"""

from collections.abc import Mapping, Sequence
from math import isqrt
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Array = NDArray[Any]

HEAD_WIDTH = 64
IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406])
IMAGENET_SD = 255 * np.array([0.229, 0.224, 0.225])
# Seven bits, not eight: a CPU without VNNI adds pairs of products in 16 bits, and
# 2 × 255 × 63 still fits. So nothing saturates, and all CPUs compute the same integers.
LARGEST_WEIGHT = 63
FUSED = "com.microsoft"


def build_graph(weights: Mapping[str, Array], grids: Sequence[int]) -> ModelProto:
    """A graph from `patches` (1, n, 14·14·3), RGB in 0..255, to `tokens` (1, 1 + n, d).

    Its other input, `places` (n,), says where each patch lies. The places of each of `grids` are
    numbered row by row, carrying on from the grid before.

    It takes one picture at a time, because activations are quantised by their range over the
    whole tensor: in a batch, a face's features would depend on its neighbours.
    """
    graph = _Graph(weights)
    tokens = graph.embed("patches", "places", grids)
    for layer in range(sum(name.endswith("norm1.weight") for name in weights)):
        tokens = graph.attend(tokens, f"encoder.layer.{layer}")
        tokens = graph.feed_forward(tokens, f"encoder.layer.{layer}")
    graph.normalise(tokens, "layernorm")
    graph.nodes[-1].output[0] = "tokens"
    inputs = [
        helper.make_tensor_value_info("patches", TensorProto.FLOAT, (1, "n", "pixels")),
        helper.make_tensor_value_info("places", TensorProto.INT64, ("n",)),
    ]
    output = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, None)
    return helper.make_model(
        helper.make_graph(graph.nodes, "dinov2", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )


class _Graph:
    """Each method appends nodes and returns the name of their result."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.width = weights["layernorm.weight"].size
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def embed(self, patches: str, places: str, grids: Sequence[int]) -> str:
        kernel, bias = self.parameters("embeddings.patch_embeddings.projection")
        kernel = kernel.transpose(0, 2, 3, 1) / IMAGENET_SD  # takes raw pixels, channels last
        bias = bias - (kernel * IMAGENET_MEAN).sum(axis=(1, 2, 3))
        positions = self.weights["embeddings.position_embeddings"][0]
        class_token = self.weights["embeddings.cls_token"] + positions[0]
        projected = self.node("MatMul", patches, kernel.reshape(self.width, -1).T)
        table = np.concatenate([_resize_positions(positions[1:], grid) for grid in grids])
        placed = self.node("Add", projected, self.node("Gather", table + bias, places))
        return self.node("Concat", class_token, placed, axis=1)

    def attend(self, tokens: str, layer: str) -> str:
        normal = self.normalise(tokens, f"{layer}.norm1")
        query, key, value = (
            self.linear(normal, f"{layer}.attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        heads = self.width // HEAD_WIDTH
        mixed = self.node("MultiHeadAttention", query, key, value, domain=FUSED, num_heads=heads)
        gain = self.weights[f"{layer}.layer_scale1.lambda1"]
        return self.node("Add", tokens, self.linear(mixed, f"{layer}.attention.output.dense", gain))

    def feed_forward(self, tokens: str, layer: str) -> str:
        hidden = self.linear(self.normalise(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        active = self.node("Gelu", hidden, domain=FUSED)
        gain = self.weights[f"{layer}.layer_scale2.lambda1"]
        return self.node("Add", tokens, self.linear(active, f"{layer}.mlp.fc2", gain))

    def normalise(self, tokens: str, name: str) -> str:
        return self.node("LayerNormalization", tokens, *self.parameters(name), epsilon=1e-6)

    def linear(self, tokens: str, name: str, gain: Array | float = 1.0) -> str:
        """gain × (tokens Wᵀ + b), with W rounded to integers on one scale per output."""
        matrix, bias = self.parameters(name)
        step = np.abs(matrix).max(axis=1) / LARGEST_WEIGHT
        integers = np.round(matrix.T / step).astype(np.int8)
        return self.node(
            "DynamicQuantizeMatMul", tokens, integers, step * gain, "", bias * gain, domain=FUSED
        )

    def parameters(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        result = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, values: Array) -> str:
        name = f"constant_{len(self.constants)}"
        stored = values if values.dtype == np.int8 else values.astype(np.float32)
        self.constants.append(numpy_helper.from_array(stored, name))
        return name


def _resize_positions(positions: Array, grid: int) -> Array:
    """Bicubic resampling of the trained (n², d) position embeddings to (grid², d)."""
    side = isqrt(len(positions))
    planes = np.ascontiguousarray(positions.T).reshape(-1, side, side)
    resized = [cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_CUBIC) for plane in planes]
    return np.reshape(resized, (-1, grid**2)).T
