"""What a web process does before it takes requests, so that its first recall is nearly as fast as the later ones."""

from contextlib import suppress

import numpy as np
from django.db import Error, connection

from entities_app.selectors.naming import NAMES_A_RECORD
from memory_app.selectors.memories import active_among
from memory_app.services.recall import Recall, granted_partitions
from rollbook_core.api.authentication import identify
from rollbook_core.base.errors import Unauthorized
from rollbook_core.providers.calibration import calibration_of
from rollbook_core.providers.local import default_embedder
from rollbook_core.search.cache import records_of
from rollbook_core.search.partitions import Group
from rollbook_core.search.queries import prepare_query
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.grants import READ, Grants
from rollbook_core.tenants.models import Identity, Tenant
from rollbook_core.tenants.scopes import SHARED

QUERY = "When is it ready?"


def warm_up() -> None:
    """Open the model and a connection, and have that plan a recall's statements. No tenant has the id 0."""
    default_embedder().embed_queries([QUERY])
    calibration_of(default_embedder())
    nobody = Actor(Tenant(id=0), Identity(id=0, kind=Identity.Kind.AGENT), "", Grants.everything(READ), False, None)
    nothing = np.zeros(1, np.int64)
    # The database may be away, which is for requests to report.
    with suppress(Error):
        with suppress(Unauthorized):
            identify("rb_" + "0" * 48, "")
        prepare_query(nobody, QUERY, granted_partitions(nobody, Recall(QUERY, [SHARED])), names_known=NAMES_A_RECORD)
        with nobody.statements():
            records_of(Group("", "", None, nothing, nothing, nothing, 0, 0, 0), 0)
            active_among(nobody, [SHARED], [0])
    connection.close()
