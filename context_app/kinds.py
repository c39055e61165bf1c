from context_app.models import Connection
from rollbook_core.kinds import DataKind, register
from rollbook_core.kinds.tables import SECRET

register(
    DataKind(
        name="connection",
        model=Connection,
        left_out={Connection: SECRET},
        undo="An admin revokes it.",
        eraser="It holds an assistant's name and hashes.",
    ),
    place=71,
)
