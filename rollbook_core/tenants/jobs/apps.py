from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class JobsConfig(AppConfig):
    name = "rollbook_core.tenants.jobs"

    def ready(self) -> None:
        # The web server needs the registry too, to know each job's queue.
        autodiscover_modules("tasks")
