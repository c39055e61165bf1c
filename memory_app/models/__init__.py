from memory_app.models import analysis, sessions
from memory_app.models.memories import Memory, MemoryLink, MemoryVersion

__all__ = ["Memory", "MemoryLink", "MemoryVersion", "analysis", "sessions"]
