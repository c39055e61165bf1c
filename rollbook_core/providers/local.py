"""Sentence models that run in this process, on ONNX Runtime."""

import json
import os
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from django.conf import settings
from tokenizers import Encoding, Tokenizer

from rollbook_core.providers.embedding import EmbedderUnavailable, Vectors, normalised

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# In order of preference: int8 is about twice as fast, for about the same recall.
WEIGHT_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model_int8.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
SETTING_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
# Sentence models are trained on passages far shorter than their position tables allow.
UNSTATED_WINDOW = 256
# Small batches waste little on padding, and keep a query from waiting long behind an import.
BATCH_TOKENS = 1024
# No token is near this long on average, so cutting here spares tokenising text that the model never reads.
CHARACTERS_PER_TOKEN = 32
# A vocabulary is multilingual when this share of it is non-ASCII pieces of several letters.
MULTILINGUAL_SHARE = 0.1
SHORTEST_MEANINGFUL_PIECE = 3
RETRY_SECONDS = 30
MAX_THREADS = 4


class LocalEmbedder:
    """An ONNX sentence model, named by its hub name or its folder. One instance serves any number of threads."""

    def __init__(self, name: str, cache: Path | None = None) -> None:
        self.key = name
        self.folder = Path(name) if Path(name).is_dir() else _fetch(name, cache)
        weights = _weights_in(self.folder)
        if weights is None:
            raise EmbedderUnavailable(f"The folder {self.folder} needs a tokenizer.json and an ONNX model in it.")
        self._weights = weights
        try:
            self._tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
            self._pooling = self._read_settings("1_Pooling/config.json")
            self._positions = self._read_positions()
        except Exception as error:  # The tokenizers library raises nothing narrower.
            raise self._damaged() from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # "[SEP]" in a user's text is text.
        self._tokenizer.encode_special_tokens = True
        self.window: int = self._positions - self._tokenizer.num_special_tokens_to_add(False)
        self._multilingual = _is_multilingual(self._tokenizer)
        self._lock = threading.Lock()
        self._sessions: dict[int, InferenceSession] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        encodings = [self._tokenizer.post_process(self._within_window(text)) for text in texts]
        rows: dict[int, Vectors] = {}
        for batch in _batches([len(encoding) for encoding in encodings]):
            rows.update(zip(batch, self._run([encodings[index] for index in batch]), strict=True))
        if not rows:
            return self.embed([""])[:0]
        return normalised(np.stack([rows[index] for index in range(len(texts))]))

    def trust(self, query: str) -> float:
        """An English vocabulary spells other languages out in scraps, which carry no meaning."""
        if self._multilingual:
            return 1.0
        query = _encodable(query[: self.window * CHARACTERS_PER_TOKEN])
        encoding = self._tokenizer.encode(query, add_special_tokens=False)
        letters = read = 0
        for token, (start, end) in zip(encoding.tokens, encoding.offsets, strict=True):
            piece = query[start:end].strip()
            count = sum(map(str.isalpha, piece))
            letters += count
            if len(piece) >= SHORTEST_MEANINGFUL_PIECE and piece.isascii() and token not in ("[UNK]", "<unk>"):
                read += count
        return read / letters if letters else 0.0

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(_encodable(text), add_special_tokens=False))

    def _within_window(self, text: str) -> Encoding:
        start = _encodable(text.lstrip()[: self.window * CHARACTERS_PER_TOKEN])
        encoding = self._tokenizer.encode(start, add_special_tokens=False)
        encoding.truncate(self.window)
        return encoding

    def _run(self, encodings: list[Encoding]) -> Vectors:
        ids = np.zeros((len(encodings), max(1, *map(len, encodings))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, encoding in enumerate(encodings):
            ids[row, : len(encoding)] = encoding.ids
            mask[row, : max(1, len(encoding))] = 1
        inputs = {
            "input_ids": ids,
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, dtype=np.int64)[1],
        }
        session = self._session()
        outputs = [output.name for output in session.get_outputs()]
        wanted = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        (states,) = session.run([wanted], {needed.name: inputs[needed.name] for needed in session.get_inputs()})
        return np.asarray(states if states.ndim == 2 else self._pool(states, mask), dtype=np.float32)

    def _pool(self, states: Any, mask: Any) -> Any:
        if self._pooling.get("pooling_mode_cls_token"):
            return states[:, 0]
        if self._pooling.get("pooling_mode_lasttoken"):
            return states[np.arange(len(states)), mask.sum(axis=1) - 1]
        if self._pooling.get("pooling_mode_max_tokens"):
            return np.where(mask[:, :, None], states, -np.inf).max(axis=1)
        # A sum points where the mean does, and the result is normalised.
        return np.einsum("btd,bt->bd", states, mask.astype(states.dtype))

    def _session(self) -> "InferenceSession":
        """Opened on first use in each process, since a session's threads do not survive a fork."""
        with self._lock:
            if os.getpid() not in self._sessions:
                self._sessions[os.getpid()] = self._open_session()
            return self._sessions[os.getpid()]

    def _open_session(self) -> "InferenceSession":
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(MAX_THREADS, os.cpu_count() or 1)
        # Idle threads that spin would take the cores from PostgreSQL just when it runs the search.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            return onnxruntime.InferenceSession(str(self._weights), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no base class.
            raise self._damaged() from error

    def _read_positions(self) -> int:
        if stated := self._read_settings("sentence_bert_config.json").get("max_seq_length"):
            return int(stated)
        limits = (
            self._read_settings("tokenizer_config.json").get("model_max_length"),
            self._read_settings("config.json").get("max_position_embeddings"),
        )
        return min([UNSTATED_WINDOW, *(int(limit) for limit in limits if limit)])

    def _read_settings(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}

    def _damaged(self) -> EmbedderUnavailable:
        return EmbedderUnavailable(f"The model files in {self.folder} cannot be read; delete or replace them.")


def _encodable(text: str) -> str:
    """The tokenizer refuses lone surrogates."""
    return text.encode(errors="replace").decode()


def _is_multilingual(tokenizer: Tokenizer) -> bool:
    sample = [tokenizer.decode([token]) for token in range(0, tokenizer.get_vocab_size(), 50)]
    foreign = sum(not piece.isascii() and sum(map(str.isalpha, piece)) > 1 for piece in sample)
    return foreign > MULTILINGUAL_SHARE * len(sample)


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Group the indexes of texts of like length."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _weights_in(folder: Path) -> Path | None:
    """The best weights in a folder that holds a whole model."""
    if not (folder / "tokenizer.json").is_file():
        return None
    return next((folder / name for name in WEIGHT_FILES if (folder / name).is_file()), None)


def _fetch(name: str, cache: Path | None) -> Path:
    """The model's folder in the cache. The network is used only if the model is not there yet."""
    import huggingface_hub as hub

    try:
        for weights in WEIGHT_FILES:
            if isinstance(found := hub.try_to_load_from_cache(name, weights, cache_dir=cache), str):
                return Path(found.removesuffix(str(Path(weights))))
        offered = set(hub.list_repo_files(name))
        best = [file for file in WEIGHT_FILES if file in offered][:1]
        if not best or "tokenizer.json" not in offered:
            raise EmbedderUnavailable(
                f"The model {name} has no ONNX weights or no tokenizer.json; choose one that has."
            )
        # The weights come last, so their presence shows that a download is whole.
        for file in (*SETTING_FILES, f"{best[0]}_data", best[0]):
            if file in offered:
                path = str(hub.hf_hub_download(name, file, cache_dir=cache))
        return Path(path.removesuffix(str(Path(best[0]))))
    except EmbedderUnavailable:
        raise
    except Exception as error:  # The hub client passes on whatever its HTTP library and the disk raise.
        raise EmbedderUnavailable(
            f"The model {name} could not be downloaded ({type(error).__name__}); "
            "check its name and the network, or name a folder that holds it."
        ) from error


_loading = threading.Lock()
_loaded: dict[str, LocalEmbedder] = {}
_failed: dict[str, tuple[float, str]] = {}


def local_embedder(name: str) -> LocalEmbedder:
    """The process's one copy of a model. A failure is remembered briefly, so requests do not queue for a dead hub."""
    if name in _loaded:
        return _loaded[name]
    with _loading:
        if name in _failed and time.monotonic() < _failed[name][0]:
            raise EmbedderUnavailable(_failed[name][1])
        if name not in _loaded:
            try:
                _loaded[name] = LocalEmbedder(name, settings.MODEL_CACHE)
            except EmbedderUnavailable as error:
                _failed[name] = (time.monotonic() + RETRY_SECONDS, str(error))
                raise
        return _loaded[name]


def default_embedder() -> LocalEmbedder:
    return local_embedder(settings.EMBEDDER)
