import json
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest

from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.local import LocalEmbedder, default_embedder, local_embedder


@pytest.fixture
def embedder():
    return default_embedder()


@pytest.fixture
def folder(embedder, tmp_path):
    """A folder of one's own with the default model in it."""
    (tmp_path / "tokenizer.json").write_bytes((embedder.folder / "tokenizer.json").read_bytes())
    (tmp_path / "model.onnx").symlink_to(next(embedder.folder.glob("onnx/*.onnx")))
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
    assert query @ paraphrase > 0.5 > 0.2 > query @ other


def test_vectors_come_in_the_order_of_their_texts(embedder):
    texts = [f"{subject} " * repeats for subject in ("cat", "tax", "rain") for repeats in (200, 1, 30)]
    alone = np.concatenate([embedder.embed([text]) for text in texts])
    assert (embedder.embed(texts) @ alone.T).argmax(axis=1).tolist() == list(range(len(texts)))


def test_any_text_gets_a_unit_vector(embedder):
    vectors = embedder.embed(["", " ", "<|endoftext|>", "[SEP] [PAD]", "a\x00b\ud800", "字" * 100_000, "x" * 100_000])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert embedder.embed([]).shape == (0, vectors.shape[1])


def test_tokens_are_counted_past_the_window_and_read_up_to_it(embedder):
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
def test_an_english_model_is_trusted_with_english_only(embedder, query, least, most):
    assert least <= embedder.trust(query) <= most


def test_a_multilingual_vocabulary_is_trusted_with_everything(folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokenizer["model"]["vocab"] = {f"слово{n}" if n > 20_000 else piece: n for piece, n in vocabulary.items()}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert LocalEmbedder(str(folder)).trust("客户喜欢什么") == 1


def test_window_and_pooling_come_from_the_models_own_files(embedder, folder):
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 64}')
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    own = LocalEmbedder(str(folder))
    assert own.window == 62
    assert own.embed(["a refund"])[0] @ embedder.embed(["a refund"])[0] < 0.9


@pytest.mark.parametrize("name", ["tokenizer.json", "model.onnx"])
def test_a_damaged_or_missing_file_names_its_folder(folder, name):
    (folder / name).unlink()
    with pytest.raises(EmbedderUnavailable, match=f"{folder} needs"):
        LocalEmbedder(str(folder))
    (folder / name).write_text("cut off")
    with pytest.raises(EmbedderUnavailable, match=f"{folder} cannot be read"):
        LocalEmbedder(str(folder)).embed(["text"])


def test_a_downloaded_model_needs_no_network(embedder, settings, hub_requests):
    assert LocalEmbedder(embedder.key, settings.MODEL_CACHE).folder == embedder.folder
    assert hub_requests == []


def test_a_failed_download_says_so_and_is_not_tried_again_at_once(hub_requests):
    for _ in range(2):
        with pytest.raises(EmbedderUnavailable, match="example/absent could not be downloaded"):
            local_embedder("example/absent")
    assert hub_requests == ["example/absent"]
