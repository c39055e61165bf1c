"""What search needs from an embedder, whether it runs in this process or at a provider."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class EmbedderUnavailable(Exception):
    """No vectors can be had just now. The message is one sentence for the operator."""


class Embedder(Protocol):
    @property
    def key(self) -> str:
        """Names the vector space. Vectors under different keys cannot be compared."""

    @property
    def window(self) -> int:
        """The most tokens, as `count_tokens` counts them, that `embed` reads of one text."""

    @property
    def symmetric(self) -> bool:
        """Whether a text has the same vector as a query and as a passage."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text, in order."""

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        """The same for texts that are searched for, which some models read differently."""

    def background(self) -> bytes:
        """What `calibration_of` reads: its vectors of some fixed texts, which are made once and then kept."""

    def trust(self, query: str) -> float:
        """How much of the query the model can read, from 0 to 1."""

    def count_tokens(self, text: str) -> int: ...


def normalised(vectors: Vectors) -> Vectors:
    """Scale each row to unit length, so that a dot product is a cosine. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), dtype=np.float32)
