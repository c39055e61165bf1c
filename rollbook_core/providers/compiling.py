"""Compiling a BERT, XLM-RoBERTa or ModernBERT encoder from its safetensors into an int8 ONNX graph, without torch.

The vocabulary table is most of a multilingual model, and a text touches few of its rows. So it stays out of the graph,
in a file that every process maps, and the graph takes the rows as its input.
"""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Importing it teaches NumPy bfloat16.
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper, save_model
from safetensors import safe_open

from rollbook_core.providers.embedding import EmbedderUnavailable

Array = NDArray[Any]
Config = Mapping[str, Any]

BLOCK = 128
ROWS_AT_ONCE = 20_000


class _Graph:
    def __init__(self, tensors: Any) -> None:
        self._tensors = tensors
        names = tensors.keys()
        self._names = {re.sub(r"^(bert|roberta|model)\.", "", name): name for name in names}
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def stored(self, name: str) -> Array:
        return np.asarray(self._tensors.get_tensor(self._names[name]))

    def weight(self, name: str) -> Array:
        return self.stored(name).astype(np.float32)

    def bias(self, layer: str) -> list[Array]:
        return [self.weight(f"{layer}.bias")] if f"{layer}.bias" in self._names else []

    def constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def apply(self, operator: str, *inputs: str | Array, domain: str = "", **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def fused(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.apply(operator, *inputs, domain="com.microsoft", **attributes)

    def linear(self, x: str, layer: str, part: tuple[int, int] = (0, 1)) -> str:
        """`part` takes the nth of several matrices that are stored as one."""
        which, count = part
        levels, scales = _quantised(np.split(self.weight(f"{layer}.weight"), count)[which])
        bias = [np.split(each, count)[which] for each in self.bias(layer)]
        return self.fused("DynamicQuantizeMatMul", x, levels.T, scales[:, 0], "", *bias)

    def linear_in_blocks(self, x: str, layer: str) -> str:
        """Slower, but an outlier among the inputs blunts only its own block. A feed-forward layer gives large ones."""
        weight, bias = self.weight(f"{layer}.weight"), self.bias(layer)
        outputs, inputs = weight.shape
        levels, scales = _quantised(np.pad(weight, [(0, 0), (0, -inputs % BLOCK)]).reshape(outputs, -1, BLOCK))
        unsigned = (levels.astype(np.int16) + 128).astype(np.uint8)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        return self.fused("MatMulNBits", x, unsigned, scales[..., 0], "", "", *bias, **shape)

    def norm(self, x: str, layer: str, epsilon: float) -> str:
        return self.apply("LayerNormalization", x, self.weight(f"{layer}.weight"), *self.bias(layer), epsilon=epsilon)

    def activation(self, x: str, name: str) -> str:
        return self.fused("QuickGelu", x, alpha=1.0) if name == "silu" else self.fused({"gelu": "Gelu"}[name], x)

    def first_token(self, x: str) -> str:
        return self.apply("Gather", x, np.array([0]), axis=1)

    def attention(self, query: str, key: str, value: str, bias: str, heads: int) -> str:
        return self.fused("MultiHeadAttention", query, key, value, "", "", bias, num_heads=heads)


def _quantised(values: Array) -> tuple[Array, Array]:
    """Levels from -127 to 127, and the scale of each row."""
    scales = np.maximum(np.abs(values).max(axis=-1, keepdims=True), 1e-12) / 127
    return np.rint(values / scales).astype(np.int8), scales.astype(np.float32)


def _bert(graph: _Graph, config: Config, first_only: bool, report: Callable[[], None]) -> str:
    epsilon, layers = config["layer_norm_eps"], config["num_hidden_layers"]
    # RoBERTa counts positions from after its padding token.
    skipped = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    places = graph.weight("embeddings.position_embeddings.weight")[skipped:]
    places += graph.weight("embeddings.token_type_embeddings.weight")[0]
    x = graph.apply("Add", "tokens", graph.apply("Gather", places, "positions"))
    x = graph.norm(x, "embeddings.LayerNorm", epsilon)
    for number in range(layers):
        layer, bias = f"encoder.layer.{number}", "everywhere"
        key, value = (graph.linear(x, f"{layer}.attention.self.{name}") for name in ("key", "value"))
        if first_only and number == layers - 1:
            x, bias = graph.first_token(x), graph.apply("Gather", bias, np.array([0]), axis=2)
        query = graph.linear(x, f"{layer}.attention.self.query")
        seen = graph.attention(query, key, value, bias, config["num_attention_heads"])
        x = graph.apply("Add", graph.linear(seen, f"{layer}.attention.output.dense"), x)
        x = graph.norm(x, f"{layer}.attention.output.LayerNorm", epsilon)
        inner = graph.activation(graph.linear(x, f"{layer}.intermediate.dense"), config["hidden_act"])
        x = graph.apply("Add", graph.linear_in_blocks(inner, f"{layer}.output.dense"), x)
        x = graph.norm(x, f"{layer}.output.LayerNorm", epsilon)
        report()
    return x


def _modernbert(graph: _Graph, config: Config, first_only: bool, report: Callable[[], None]) -> str:
    epsilon, layers, heads = config["norm_eps"], config["num_hidden_layers"], config["num_attention_heads"]
    half = config["hidden_size"] // heads // 2
    rotations = {}
    for reach in ("global", "local"):
        angles = np.outer(np.arange(config["window"]), config[f"{reach}_rope_theta"] ** -(np.arange(half) / half))
        rotations[reach] = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
    distances = graph.apply("Sub", "positions", graph.apply("Unsqueeze", "positions", np.array([1])))
    far = graph.apply("Greater", graph.apply("Abs", distances), np.array(config["local_attention"] // 2))
    biases = {"global": "everywhere", "local": graph.apply("Where", far, np.array(-1e4, np.float32), "everywhere")}
    x = graph.norm("tokens", "embeddings.norm", epsilon)
    for number in range(layers):
        layer, reach = f"layers.{number}", "local" if number % config["global_attn_every_n_layers"] else "global"
        normed = graph.norm(x, f"{layer}.attn_norm", epsilon) if number else x
        query, key, value = (graph.linear(normed, f"{layer}.attn.Wqkv", (part, 3)) for part in range(3))
        query, key = (graph.fused("RotaryEmbedding", each, np.array([0]), *rotations[reach]) for each in (query, key))
        seen = graph.attention(query, key, value, biases[reach], heads)
        if first_only and number == layers - 1:
            x, seen = graph.first_token(x), graph.first_token(seen)
        x = graph.apply("Add", x, graph.linear(seen, f"{layer}.attn.Wo"))
        normed = graph.norm(x, f"{layer}.mlp_norm", epsilon)
        inner, gate = (graph.linear(normed, f"{layer}.mlp.Wi", (part, 2)) for part in range(2))
        inner = graph.apply("Mul", graph.activation(inner, config["hidden_activation"]), gate)
        x = graph.apply("Add", x, graph.linear_in_blocks(inner, f"{layer}.mlp.Wo"))
        report()
    return graph.norm(x, "final_norm", epsilon)


_ARCHITECTURES = {
    "bert": (_bert, "embeddings.word_embeddings.weight"),
    "roberta": (_bert, "embeddings.word_embeddings.weight"),
    "xlm-roberta": (_bert, "embeddings.word_embeddings.weight"),
    "modernbert": (_modernbert, "embeddings.tok_embeddings.weight"),
}


def compile_model(
    source: Path,
    graph_file: Path,
    vocabulary_file: Path,
    *,
    window: int,
    first_only: bool,
    report: Callable[[float], None],
) -> None:
    """With `first_only`, the last layer works out only the first token.

    The graph takes the rows of the vocabulary, their positions, and a bias on attention that hides the padding.
    """
    config = {**json.loads((source / "config.json").read_bytes()), "window": window}
    if config.get("model_type") not in _ARCHITECTURES:
        kinds = ", ".join(_ARCHITECTURES)
        raise EmbedderUnavailable(f"The model in {source} has no ONNX weights, and is none of these types: {kinds}.")
    build, vocabulary = _ARCHITECTURES[config["model_type"]]
    layers = config["num_hidden_layers"]
    done = iter(range(1, layers + 1))
    with safe_open(source / "model.safetensors", "numpy") as tensors:
        graph = _Graph(tensors)
        states = build(graph, config, first_only, lambda: report(next(done) / (layers + 1)))
        _save_vocabulary(graph.stored(vocabulary), vocabulary_file)
    inputs = [
        helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["texts", "length", config["hidden_size"]]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, ["length"]),
        helper.make_tensor_value_info("everywhere", TensorProto.FLOAT, ["texts", 1, "length", "length"]),
    ]
    outputs = [helper.make_tensor_value_info(states, TensorProto.FLOAT, None)]
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    whole = helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants)
    save_model(helper.make_model(whole, ir_version=9, opset_imports=versions), graph_file)
    report(1)


def _save_vocabulary(table: Array, path: Path) -> None:
    rows = np.empty(len(table), [("levels", np.int8, table.shape[1]), ("scale", np.float32, (1,))])
    for start in range(0, len(table), ROWS_AT_ONCE):
        some = slice(start, start + ROWS_AT_ONCE)
        rows["levels"][some], rows["scale"][some] = _quantised(table[some].astype(np.float32))
    np.save(path, rows)
