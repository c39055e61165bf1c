from django.apps import AppConfig


class GovernanceConfig(AppConfig):
    name = "governance_app"
    label = "governance"
