"""Django settings, read from the environment. docs/reference/configuration.md lists every variable."""

from rollbook.settings.core import *  # noqa: F403  # noqa: F403
from rollbook.settings.models import *  # noqa: F403
from rollbook.settings.monitoring import *  # noqa: F403
from rollbook.settings.servers import *  # noqa: F403  # noqa: F403  # noqa: F403
from rollbook.settings.team import *  # noqa: F403
from rollbook.settings.web import *  # noqa: F403  # noqa: F403  # noqa: F403
