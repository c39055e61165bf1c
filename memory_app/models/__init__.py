from memory_app.models import analysis, sessions
from memory_app.models.memories import Memory, MemoryVersion

__all__ = ["Memory", "MemoryVersion", "analysis", "sessions"]
