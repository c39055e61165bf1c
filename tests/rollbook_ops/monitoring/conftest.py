import io
import json
import logging

import pytest

from rollbook_ops.monitoring.lines import LineHandler


class Log(io.StringIO):
    def lines(self, **wanted):
        return [line for line in map(json.loads, self.getvalue().splitlines()) if wanted.items() <= line.items()]


@pytest.fixture
def log(caplog, settings):
    """What the product's handler would write, at the most talkative level."""
    for package in settings.OWN_PACKAGES:
        caplog.set_level(logging.DEBUG, package)
    handler = LineHandler(form="json", stream=Log())
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)
