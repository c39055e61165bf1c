import pytest


@pytest.fixture
def found():
    """Runs a check. Its findings come by name, each as its level, its cause and its fix."""

    def run(check):
        return {
            finding.id.removeprefix("rollbook."): f"{'error' if finding.is_serious() else 'warning'}: {finding.msg} "
            f"{finding.hint or ''}"
            for finding in check()
        }

    return run
