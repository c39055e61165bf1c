from django.apps import AppConfig


class ProviderAdminConfig(AppConfig):
    name = "rollbook_core.providers.admin"
    label = "provider_admin"
