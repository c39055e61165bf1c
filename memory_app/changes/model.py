"""What benchmarks/changes fits: what one embedder's vectors say of a text, and three small networks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory_app.changes.topics import lexicon
from rollbook_core.providers.calibration import Calibration

Array = NDArray[Any]

NETWORKS = ("answers", "follows", "replaces")
PROBES = 3
# Two runs of one model agree on the centre of the background almost exactly, and two models hardly at all.
SAME_MODEL = 0.98


class Network(NamedTuple):
    """One hidden layer. It gives each row of features a score, to be compared by softmax."""

    inner: Array
    bias: Array
    outer: Array
    offset: Array

    def __call__(self, features: Array) -> Array:
        return np.asarray(np.maximum(features @ self.inner + self.bias, 0) @ self.outer + self.offset)


@dataclass(frozen=True, eq=False)
class Reader:
    """How to read one embedder's vectors."""

    centre: Array
    directions: Array | None = None
    """One for each topic, and then those of a change, an addition and someone else. Only for a known embedder."""
    topics: Array | float = 1
    """Which topics' words count. A benchmark leaves some out."""


@dataclass(frozen=True, eq=False)
class Model:
    reader: Reader
    answers: Network
    """Which memory speaks to a question."""
    follows: Network
    """Which later memory, if any, outdates one that does."""
    replaces: Network
    """Which earlier memory, if any, a new one outdates. It sees no question."""


@lru_cache(maxsize=32)
def model_for(calibration: Calibration) -> Model:
    """An embedder is known by its vectors, under whatever name or provider it is run."""
    weights, centre = _weights(), calibration.centre
    known = weights["signature"]
    if known.shape == centre.shape and unit(known) @ unit(centre) >= SAME_MODEL:
        assert weights["topics"].tolist() == lexicon().topics, "The topics have changed, so fit the weights again."
        return Model(Reader(weights["centre"], weights["directions"].astype(np.float32)), *_networks(weights, "own"))
    return Model(Reader(centre), *_networks(weights, "any"))


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12))


def _networks(weights: Mapping[str, Array], prefix: str) -> list[Network]:
    return [Network(*(weights[f"{prefix}.{name}.{part}"] for part in Network._fields)) for name in NETWORKS]


@cache
def _weights() -> dict[str, Array]:
    with (files(__package__) / "weights.npz").open("rb") as file:
        return dict(np.load(file))
