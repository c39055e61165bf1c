import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest

from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.local import BULK_NICENESS, LocalEmbedder, default_embedder, local_embedder
from rollbook_core.providers.model_files import ENGLISH_MODEL, SAFETENSORS, model_files


@pytest.fixture
def embedder():
    return default_embedder()


@pytest.fixture
def english():
    return local_embedder(ENGLISH_MODEL)


@pytest.fixture
def load(tmp_path):
    return lambda folder: LocalEmbedder(str(folder), tmp_path / "cache")


@pytest.fixture
def folder(english, tmp_path):
    """A folder of one's own with an ONNX model in it."""
    (tmp_path / "tokenizer.json").write_bytes((english.folder / "tokenizer.json").read_bytes())
    (tmp_path / "model.onnx").symlink_to(next(english.folder.glob("onnx/*.onnx")))
    return tmp_path


@pytest.fixture
def hub_requests(monkeypatch):
    """Cuts the hub off, and lists the models that it is asked for."""
    asked = []

    def refuse(name, *_, **__):
        asked.append(name)
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "list_repo_files", refuse)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    return asked


def test_a_paraphrase_is_closer_than_another_subject(embedder):
    query, paraphrase, other = embedder.embed(["I want my money back", "Please refund me", "The river froze"])
    assert query @ paraphrase > query @ other + 0.1


def test_vectors_come_in_the_order_of_their_texts(embedder):
    texts = [f"{subject} " * repeats for subject in ("cat", "tax", "rain") for repeats in (200, 1, 30)]
    alone = np.concatenate([embedder.embed([text]) for text in texts])
    assert (embedder.embed(texts) @ alone.T).argmax(axis=1).tolist() == list(range(len(texts)))


def test_any_text_gets_a_unit_vector(embedder):
    vectors = embedder.embed(["", " ", "<|endoftext|>", "[SEP] [PAD]", "a\x00b\ud800", "字" * 100_000, "x" * 100_000])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert embedder.embed([]).shape == (0, vectors.shape[1])


def test_tokens_are_counted_past_the_window_and_read_up_to_it(english):
    embedder = english
    full = "cat " * embedder.window
    assert embedder.count_tokens(full * 3) == 3 * embedder.window
    assert np.array_equal(embedder.embed([full]), embedder.embed([full + "dog"]))
    assert not np.array_equal(embedder.embed([full]), embedder.embed([full[4:] + "dog"]))


def test_threads_get_the_same_vectors(embedder):
    texts = [[f"note {n} " * n] for n in range(1, 17)]
    with ThreadPoolExecutor(8) as pool:
        assert np.allclose(list(pool.map(embedder.embed, texts)), list(map(embedder.embed, texts)), atol=1e-5)


@pytest.mark.parametrize(
    ("query", "least", "most"),
    [
        ("What does the customer prefer?", 0.9, 1),
        ("Khách hàng thích gì?", 0, 0.3),
        ("客户喜欢什么", 0, 0),
        ("12?", 0, 0),
    ],
)
def test_an_english_model_is_trusted_with_english_only(english, query, least, most):
    assert least <= english.trust(query) <= most


def test_a_multilingual_vocabulary_is_trusted_with_everything(folder, load):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokenizer["model"]["vocab"] = {f"слово{n}" if n > 20_000 else piece: n for piece, n in vocabulary.items()}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert load(folder).trust("客户喜欢什么") == 1


def test_window_and_pooling_come_from_the_models_own_files(english, folder, load):
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 64}')
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    own = load(folder)
    assert own.window == 62
    assert own.embed(["a refund"])[0] @ english.embed(["a refund"])[0] < 0.9


@pytest.mark.parametrize("name", ["tokenizer.json", "model.onnx"])
def test_a_damaged_or_missing_file_names_its_folder(folder, load, name):
    (folder / name).unlink()
    with pytest.raises(EmbedderUnavailable, match=f"{folder} needs"):
        load(folder)
    (folder / name).write_text("cut off")
    with pytest.raises(EmbedderUnavailable, match=f"{folder} cannot be read"):
        load(folder).embed(["text"])


@pytest.mark.slow
def test_a_model_compiled_from_safetensors_agrees_with_its_onnx_export_and_is_compiled_once(
    english, settings, tmp_path
):
    files = model_files("sentence-transformers/all-MiniLM-L6-v2", settings.MODEL_CACHE)
    source = tmp_path / "source"
    source.mkdir()
    for name in ("config.json", "tokenizer.json"):
        (source / name).symlink_to(files.folder / name)
    (source / SAFETENSORS).symlink_to(
        huggingface_hub.hf_hub_download(files.name, SAFETENSORS, cache_dir=settings.MODEL_CACHE)
    )
    progress = []
    for _ in range(2):
        model_files(str(source), tmp_path).compiled(tmp_path, progress.append)
    assert (progress, progress[-1]) == (sorted(set(progress)), 1)
    texts = ["A refund", "The parcel was left at the back door on a rainy Tuesday.", "word " * 300]
    assert (LocalEmbedder(str(source), tmp_path).embed(texts) * english.embed(texts)).sum(axis=1).min() > 0.95


def test_weights_of_an_unknown_kind_of_model_are_refused_by_name(folder, load):
    (folder / "model.onnx").rename(folder / SAFETENSORS)
    (folder / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(EmbedderUnavailable, match="is none of these types: bert"):
        load(folder)


def test_a_query_and_a_passage_get_the_prefixes_that_the_model_states(english, folder, load):
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "ask: ", "document": "tell: "}}')
    own = load(folder)
    assert np.array_equal(own.embed_queries(["tea"]), english.embed(["ask: tea"]))
    assert np.array_equal(own.embed(["tea"]), english.embed(["tell: tea"]))
    assert (own.window, own.symmetric) == (english.window - 2, False)


def test_a_downloaded_model_needs_no_network(embedder, settings, hub_requests):
    assert model_files(embedder.key, settings.MODEL_CACHE).folder == embedder.folder
    assert hub_requests == []


def test_a_failed_download_says_so_and_is_not_tried_again_at_once(hub_requests):
    for _ in range(2):
        with pytest.raises(EmbedderUnavailable, match="example/absent could not be downloaded"):
            local_embedder("example/absent")
    assert hub_requests == ["example/absent"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only there has a thread a priority of its own.")
def test_bulk_work_gives_way_and_its_caller_does_not(embedder):
    own = os.nice(0)
    texts = [f"Parcel {number} was left at the back door" for number in range(60)]
    assert embedder.embed(texts)[0] @ embedder.embed(texts[:1])[0] > 0.99
    bulk = [each.native_id for each in threading.enumerate() if each.name.startswith("embedding")]
    assert {os.getpriority(os.PRIO_PROCESS, id) for id in bulk} == {min(own + BULK_NICENESS, 19)}
    assert os.nice(0) == own
