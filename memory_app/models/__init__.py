from memory_app.models.memories import Memory, MemoryVersion

__all__ = ["Memory", "MemoryVersion"]
