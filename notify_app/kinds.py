from notify_app.models import Delivery, Subscription, Webhook
from notify_app.selectors import list_webhooks
from rollbook_core.kinds import DataKind, Naming, register
from rollbook_core.kinds.tables import IN_FLIGHT

register(
    DataKind(
        name="webhook",
        model=Webhook,
        visible=list_webhooks,
        naming=Naming("public_id", "webhook"),
        left_out={
            Webhook: "It has a secret, and a copy of a tenant must not call the original's endpoints.",
            Delivery: IN_FLIGHT,
            Subscription: "A copy of a tenant must not mail its members unasked.",
        },
        undo="Settings are changed back by hand.",
        eraser="Deliveries hold only ids.",
    ),
    place=70,
)
