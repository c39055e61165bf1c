"""Embedding and chat models."""

from rollbook.home import cache_folder
from rollbook.settings.environment import env

EMBEDDER = env.str("ROLLBOOK_EMBEDDER", "Xenova/all-MiniLM-L6-v2")
MODEL_CACHE = cache_folder() / "models"
