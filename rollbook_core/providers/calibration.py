"""One scale for the cosines of every embedder.

Unrelated texts score 0.1 with one model and 0.75 with another, and more still if they share a language. So each
embedder is shown the same texts about nothing in particular, and a cosine counts by how far it rises above those.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollbook_core.providers.embedding import Embedder, Vectors

_WRITTEN = (files(__package__) / "background.txt").read_text(encoding="utf-8")
BACKGROUND = [line for line in _WRITTEN.splitlines() if line and not line.startswith("#")]
EDITION = hashlib.sha256("\n".join(BACKGROUND).encode()).digest()[:8]
# The nearest of them may be on the same subject by chance. The next few show what likeness means nothing.
_TELLING = slice(-5, -1)
_MEAN = np.full(4, 1 / 4, np.float32)
# A model that sees no difference between texts, as in a script that it cannot read, must not have its noise magnified.
_LEAST_ROOM = 0.1


@dataclass(frozen=True, eq=False)
class Calibration:
    background: Vectors

    @cached_property
    def centre(self) -> Vectors:
        return np.asarray(self.background.mean(axis=0))

    def floors(self, vectors: Vectors) -> NDArray[Any]:
        """For each vector, the cosine that a text has with it by chance."""
        return np.asarray(np.sort(vectors @ self.background.T, axis=-1)[..., _TELLING] @ _MEAN)

    def likeness(self, these: Vectors, those: Vectors | None = None) -> NDArray[Any]:
        """Of each of these texts with each of those, or with each other."""
        floors = self.floors(these)
        those, others = (these, floors) if those is None else (those, self.floors(those))
        return calibrated(these @ those.T, (floors[:, None] + others) / 2)


def calibration_of(embedder: Embedder) -> Calibration:
    """It may call the embedder, and so raise `EmbedderUnavailable`."""
    return _unpacked(embedder.background())


@lru_cache(maxsize=32)
def _unpacked(stored: bytes) -> Calibration:
    return Calibration(
        np.frombuffer(stored, "<f2", offset=len(EDITION)).astype(np.float32).reshape(len(BACKGROUND), -1)
    )


def packed(background: Vectors) -> bytes:
    """The vectors of `BACKGROUND`, as an embedder keeps them."""
    return EDITION + background.astype("<f2").tobytes()


def calibrated(cosines: Any, floor: Any) -> NDArray[Any]:
    """0 for an unrelated text, about 0.5 for the answer to a question, 0.8 for a rewording and 1 for the same text."""
    return np.asarray(np.minimum(np.maximum((cosines - floor) / np.maximum(1 - floor, _LEAST_ROOM), 0), 1))
