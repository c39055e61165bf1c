from tests.entities_app.conftest import rival
from tests.knowledge_app.conftest import library
from tests.memory_app.analysis.conftest import judge

__all__ = ["judge", "library", "rival"]
