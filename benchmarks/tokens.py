"""How far the context's token count lies above real tokenizers. A lowest ratio under 1 is an overrun.

python -m benchmarks.tokens xquad.en.json xquad.zh.json notes.txt --tokenizer path/to/tokenizer.json
"""

import argparse
import json
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from context_app.tokens import count_tokens

TOKENIZERS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct", "openai/whisper-tiny"]


def paragraphs(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return [paragraph["context"] for article in json.loads(text)["data"] for paragraph in article["paragraphs"]]
    return [paragraph for paragraph in text.split("\n\n") if paragraph.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="text files, or JSON in the format of SQuAD")
    parser.add_argument("--tokenizer", action="append", help="a hub name or a tokenizer.json; may be repeated")
    arguments = parser.parse_args()
    for name in arguments.tokenizer or TOKENIZERS:
        tokenizer = Tokenizer.from_file(name if Path(name).is_file() else hf_hub_download(name, "tokenizer.json"))
        tokenizer.no_truncation()
        for path in arguments.files:
            texts = paragraphs(path)
            ours = [count_tokens(text) for text in texts]
            real = [len(tokenizer.encode(text, add_special_tokens=False)) for text in texts]
            lowest = min(one / other for one, other in zip(ours, real, strict=True))
            print(f"{name}, {path.name}: {sum(ours) / sum(real):.2f} times the real count, lowest {lowest:.2f}")


if __name__ == "__main__":
    main()
