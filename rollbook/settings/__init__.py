"""Django settings, read from the environment. docs/configuration.md lists every variable."""

from rollbook.settings.address import *  # noqa: F403
from rollbook.settings.api import *  # noqa: F403
from rollbook.settings.core import *  # noqa: F403
from rollbook.settings.database import *  # noqa: F403
from rollbook.settings.files import *  # noqa: F403
from rollbook.settings.jobs import *  # noqa: F403
from rollbook.settings.knowledge import *  # noqa: F403
from rollbook.settings.models import *  # noqa: F403
from rollbook.settings.monitoring import *  # noqa: F403
from rollbook.settings.pages import *  # noqa: F403
from rollbook.settings.team import *  # noqa: F403
