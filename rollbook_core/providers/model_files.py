"""A local model's files: downloading them, reading its settings, and compiling its weights once if they need it."""

import json
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from rollbook_core.providers.embedding import EmbedderUnavailable

DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
FAST_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"

# In order of preference: int8 is about twice as fast, for about the same recall.
ONNX_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model_int8.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
SAFETENSORS = "model.safetensors"
SETTING_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "config.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
# Sentence models are trained on passages far shorter than their position tables allow.
UNSTATED_WINDOW = 256
# Attention costs the square of the length, and a longer text is matched by its parts anyway.
WIDEST_WINDOW = 512
# The prefixes of a query and of a passage, for the families that state them only in their model cards.
_UNSTATED_PREFIXES = {
    r"e5-(small|base|large)(?!.*instruct)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
}
# Raise it when `compiling` would give another graph.
_COMPILER_VERSION = 1

Report = Callable[[float], None]


def unreported(share: float) -> None:
    """For a caller that shows no progress."""


@dataclass(frozen=True)
class Compiled:
    graph: Path
    vocabulary: Path


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    weights: Path

    def settings(self, file: str) -> dict[str, Any]:
        path = self.folder / file
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}

    @cached_property
    def pooling(self) -> str:
        stated = self.settings("1_Pooling/config.json")
        modes = (mode for mode in ("cls_token", "lasttoken", "max_tokens") if stated.get(f"pooling_mode_{mode}"))
        return next(modes, "mean_tokens")

    @cached_property
    def positions(self) -> int:
        if stated := self.settings("sentence_bert_config.json").get("max_seq_length"):
            return min(int(stated), WIDEST_WINDOW)
        limits = (
            self.settings("tokenizer_config.json").get("model_max_length"),
            self.settings("config.json").get("max_position_embeddings"),
        )
        return min([UNSTATED_WINDOW, *(int(limit) for limit in limits if limit)])

    @cached_property
    def prefixes(self) -> tuple[str, str]:
        """What the model was trained to find before a query, and before a passage."""
        if prompts := self.settings("config_sentence_transformers.json").get("prompts"):
            return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
        known = (both for family, both in _UNSTATED_PREFIXES.items() if re.search(family, Path(self.name).name.lower()))
        return next(known, ("", ""))

    @cached_property
    def fingerprint(self) -> str:
        """Names what is made from these files, in the cache."""
        weights = self.weights.stat()
        facts = (_COMPILER_VERSION, self.name, weights.st_size, self.pooling, self.positions, self.prefixes)
        # A folder's files may be replaced, while a model of the hub has its revision in its path.
        revision = weights.st_mtime_ns if self.folder == Path(self.name) else self.folder.name
        return sha256(repr((facts, revision)).encode()).hexdigest()[:24]

    def compiled(self, cache: Path, report: Report = unreported) -> Compiled | None:
        """None if the weights are ONNX already. Processes that compile at once agree on whichever finishes first."""
        if self.weights.name != SAFETENSORS:
            return None
        target = cache / "compiled" / self.fingerprint
        graph, vocabulary = "graph.onnx", "vocabulary.npy"
        if not target.exists():
            from rollbook_core.providers.compiling import compile_model

            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                (draft := Path(scratch) / "model").mkdir()
                first_only = self.pooling == "cls_token"
                files = (self.folder, draft / graph, draft / vocabulary)
                try:
                    compile_model(*files, window=self.positions, first_only=first_only, report=report)
                except (OSError, ValueError, KeyError, SafetensorError) as error:
                    cause = f"{type(error).__name__}: {error}"
                    raise EmbedderUnavailable(f"The model in {self.folder} cannot be compiled ({cause}).") from error
                with suppress(OSError):
                    draft.rename(target)
        return Compiled(target / graph, target / vocabulary)


def model_files(name: str, cache: Path) -> ModelFiles:
    """`name` is a folder, or a name on the Hugging Face hub. The network is used only if the model is not cached."""
    # The Granite models' own ONNX files hold the vocabulary, which every process would then copy.
    choices = (SAFETENSORS,) if name in (DEFAULT_MODEL, FAST_MODEL) else (*ONNX_FILES, SAFETENSORS)
    folder = Path(name) if Path(name).is_dir() else _fetch(name, cache, choices)
    weights = next((folder / file for file in choices if (folder / file).is_file()), None)
    if weights is None or not (folder / "tokenizer.json").is_file():
        raise EmbedderUnavailable(f"The folder {folder} needs a tokenizer.json, and ONNX or safetensors weights.")
    return ModelFiles(name, folder, weights)


def _fetch(name: str, cache: Path, choices: tuple[str, ...]) -> Path:
    import huggingface_hub as hub

    try:
        for weights in choices:
            if isinstance(found := hub.try_to_load_from_cache(name, weights, cache_dir=cache), str):
                return Path(found.removesuffix(str(Path(weights))))
        offered = set(hub.list_repo_files(name))
        best = [file for file in choices if file in offered][:1]
        if not best or "tokenizer.json" not in offered:
            raise EmbedderUnavailable(
                f"The model {name} has no ONNX or safetensors weights, or no tokenizer.json; choose one that has."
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
