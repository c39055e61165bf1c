"""Where well-known providers depart from each other, by their own documentation."""

from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Vendor:
    """The defaults suit a small server of unknown make."""

    name: str
    base_url: str = ""
    batch_inputs: int = 32
    batch_tokens: int = 16_000
    input_tokens: int = 2_048
    takes_dimensions: bool = True
    nested_vectors: bool = False
    """Whether the start of a vector is itself a vector, so that one that comes too long can be cut."""
    output_cap: str = "max_tokens"


OPENAI = Vendor("OpenAI", "https://api.openai.com/v1", 2_048, 300_000, 8_192, output_cap="max_completion_tokens")
GEMINI = Vendor(
    "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", 100, 204_800, 2_048, nested_vectors=True
)
COHERE = Vendor("Cohere", "https://api.cohere.ai/compatibility/v1", 96, 49_152, 512, takes_dimensions=False)
OLLAMA = Vendor("Ollama", "http://localhost:11434/v1")
COMPATIBLE = Vendor("OpenAI-compatible")

KNOWN_VENDORS = (OPENAI, GEMINI, COHERE, OLLAMA)
BY_DOMAIN = {"openai.com": OPENAI, "googleapis.com": GEMINI, "cohere.ai": COHERE, "cohere.com": COHERE}


def vendor_at(base_url: str) -> Vendor:
    address = urlsplit(base_url)
    if address.netloc.endswith(":11434"):
        return OLLAMA
    return BY_DOMAIN.get(".".join((address.hostname or "").split(".")[-2:]), COMPATIBLE)
