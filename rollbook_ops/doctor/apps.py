from django.apps import AppConfig
from django.core.checks import Tags, register


class DoctorConfig(AppConfig):
    name = "rollbook_ops.doctor"

    def ready(self) -> None:
        from rollbook_ops.doctor.configuration import check_configuration

        # The other checks call servers, which `check --deploy` is run without.
        register(lambda **_: list(check_configuration()), Tags.security, deploy=True)
