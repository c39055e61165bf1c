from tests.entities_app.conftest import acme, rival
from tests.memory_app.analysis.conftest import judge

__all__ = ["acme", "judge", "rival"]
