"""Sentence models that run in this process, on ONNX Runtime."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from django.conf import settings
from tokenizers import Tokenizer

from rollbook_core.providers import calibration
from rollbook_core.providers.embedding import EmbedderUnavailable, Vectors, normalised
from rollbook_core.providers.model_files import model_files

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# Small batches waste little on padding, and let several writers take turns.
BATCH_TOKENS = 384
# No token is near this long on average, so cutting here spares tokenising text that the model never reads.
CHARACTERS_PER_TOKEN = 32
# A vocabulary is multilingual when this share of it is non-ASCII pieces of several letters.
MULTILINGUAL_SHARE = 0.1
SHORTEST_MEANINGFUL_PIECE = 3
RETRY_SECONDS = 30
MAX_THREADS = 4
# On a busy core that leaves bulk work a tenth of the time, so queries slow it down but never stop it.
BULK_NICENESS = 10


class _Runner:
    """One process's sessions of a model. Their threads do not survive a fork.

    Bulk work has a session of its own, whose threads give way to every other process and thread, and runs one batch at
    a time.
    """

    def __init__(self, open_session: Callable[[], "InferenceSession"]) -> None:
        self._open, self._lock = open_session, threading.Lock()
        self._sessions: dict[bool, InferenceSession] = {}
        self._bulk = ThreadPoolExecutor(1, "embedding", _give_way)

    def session(self, *, bulk: bool) -> "InferenceSession":
        if bulk not in self._sessions:
            with self._lock:
                if bulk not in self._sessions:
                    self._sessions[bulk] = self._bulk.submit(self._open).result() if bulk else self._open()
        return self._sessions[bulk]

    def run(self, output: str, inputs: dict[str, Any], *, bulk: bool) -> Any:
        run = self.session(bulk=bulk).run
        return (self._bulk.submit(run, [output], inputs).result() if bulk else run([output], inputs))[0]


def _give_way() -> None:
    """Only on Linux has a thread a priority of its own, which those that it starts inherit."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(BULK_NICENESS)


class LocalEmbedder:
    """A sentence model, named by its hub name or its folder. One instance serves any number of threads."""

    def __init__(self, name: str, cache: Path) -> None:
        self.key = name
        self._cache = cache
        self._files = model_files(name, cache)
        self.folder = self._files.folder
        try:
            compiled = self._files.compiled(cache)
            self._tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
            self._vocabulary = np.asarray(np.load(compiled.vocabulary, mmap_mode="r")) if compiled else None
            self._query_prefix, self._passage_prefix = self._files.prefixes
            self._pooling, positions = self._files.pooling, self._files.positions
        except EmbedderUnavailable:
            raise
        except Exception as error:  # The tokenizers library raises nothing narrower.
            raise self._damaged() from error
        self._graph = compiled.graph if compiled else self._files.weights
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # "[SEP]" in a user's text is text.
        self._tokenizer.encode_special_tokens = True
        self._room: int = positions - self._tokenizer.num_special_tokens_to_add(False)
        self.window = self._room - self.count_tokens(self._passage_prefix)
        self.symmetric = self._query_prefix == self._passage_prefix
        self._multilingual = _is_multilingual(self._tokenizer)
        self._runners: dict[int, _Runner] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._embed(self._passage_prefix, texts)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self.embed(texts) if self.symmetric else self._embed(self._query_prefix, texts)

    def background(self) -> bytes:
        return self._background

    @cached_property
    def _background(self) -> bytes:
        path = self._cache / "calibrated" / f"{self._files.fingerprint}-{calibration.EDITION.hex()}"
        if path.is_file():
            return path.read_bytes()
        made = calibration.packed(self.embed(calibration.BACKGROUND))
        # A cache that cannot be written only costs each process a second.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            (draft := path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")).write_bytes(made)
            draft.replace(path)
        return made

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

    def _embed(self, prefix: str, texts: Sequence[str]) -> Vectors:
        if not texts:
            return self._embed(prefix, [""])[:0]
        tokens = [self._tokens(prefix + text.lstrip()) for text in texts]
        rows: dict[int, Vectors] = {}
        batches = list(_batches([len(each) for each in tokens]))
        for batch in batches:
            rows.update(zip(batch, self._run([tokens[index] for index in batch], bulk=len(batches) > 1), strict=True))
        return normalised(np.stack([rows[index] for index in range(len(texts))]))

    def _tokens(self, text: str) -> list[int]:
        start = _encodable(text[: self._room * CHARACTERS_PER_TOKEN])
        encoding = self._tokenizer.encode(start, add_special_tokens=False)
        encoding.truncate(self._room)
        return list(self._tokenizer.post_process(encoding).ids)

    def _run(self, texts: list[list[int]], *, bulk: bool) -> Vectors:
        ids = np.zeros((len(texts), max(1, *map(len, texts))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(texts):
            ids[row, : len(tokens)] = tokens
            mask[row, : max(1, len(tokens))] = 1
        runner = self._runners.get(os.getpid()) or self._runners.setdefault(os.getpid(), _Runner(self._open_session))
        session, inputs = runner.session(bulk=bulk), self._inputs(ids, mask)
        outputs = [output.name for output in session.get_outputs()]
        wanted = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        states = runner.run(wanted, {needed.name: inputs[needed.name] for needed in session.get_inputs()}, bulk=bulk)
        return np.asarray(states if states.ndim == 2 else self._pool(states, mask), dtype=np.float32)

    def _inputs(self, ids: Any, mask: Any) -> dict[str, Any]:
        if self._vocabulary is None:
            places = np.indices(ids.shape, dtype=np.int64)[1]
            return {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids, "position_ids": places}
        rows, length = self._vocabulary[ids], ids.shape[1]
        hidden = np.where(mask, np.float32(0), np.float32(-1e4))[:, None, None, :].repeat(length, axis=2)
        return {"tokens": rows["levels"] * rows["scale"], "positions": np.arange(length), "everywhere": hidden}

    def _pool(self, states: Any, mask: Any) -> Any:
        if self._pooling == "cls_token":
            return states[:, 0]
        if self._pooling == "lasttoken":
            return states[np.arange(len(states)), mask.sum(axis=1) - 1]
        if self._pooling == "max_tokens":
            return np.where(mask[:, :, None], states, -np.inf).max(axis=1)
        # A sum points where the mean does, and the result is normalised.
        return np.einsum("btd,bt->bd", states, mask.astype(states.dtype))

    def _open_session(self) -> "InferenceSession":
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(MAX_THREADS, os.cpu_count() or 1)
        # Idle threads that spin would take the cores from PostgreSQL just when it runs the search.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Without this, sums of int8 products overflow on processors that lack VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            return onnxruntime.InferenceSession(str(self._graph), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no base class.
            raise self._damaged() from error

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
