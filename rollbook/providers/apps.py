from django.apps import AppConfig


class ProviderAdminConfig(AppConfig):
    name = "rollbook.providers"
    # The core's package of the same name has the plain label.
    label = "provider_admin"
