from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class GovernanceConfig(AppConfig):
    name = "governance_app"
    label = "governance"

    def ready(self) -> None:
        autodiscover_modules("kinds")
        import_module("rollbook_core.kinds.core")
