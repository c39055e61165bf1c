"""What can be checked of the Dockerfile and the Compose file without an engine."""

import re
import tomllib

import yaml

from rollbook.cli import main
from rollbook_ops.doctor.database import DISCREET_LOG
from tests.served import CHECKOUT

COMPOSE = (CHECKOUT / "compose.yaml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def test_each_role_is_started_by_a_command_that_exists_and_every_queue_has_a_worker():
    commands = [service["command"] for service in SERVICES.values() if service["image"] == "rollbook"]
    parsed = [(name, main.commands[name].make_context(name, arguments).params) for name, *arguments in commands]
    assert {name for name, _ in parsed} == {"manage", "web", "worker", "scheduler"}
    (queue,) = (option for option in main.commands["worker"].params if option.name == "queue")
    assert {options["queue"] for name, options in parsed if name == "worker"} == set(queue.type.choices)


def test_no_password_or_key_has_a_default_and_no_port_is_open_to_the_network():
    assert set(re.findall(r"\$\{\w*(?:PASSWORD|KEY)\w*(..)", COMPOSE)) == {":?"}
    assert [port for service in SERVICES.values() for port in service.get("ports", [])] == ["127.0.0.1:8000:8000"]


def test_the_database_keeps_users_text_out_of_its_log():
    wanted = {f"--{name}={value}" for name, value in DISCREET_LOG.items()} - {"--log_statement=none"}
    assert wanted <= set(SERVICES["postgres"]["command"])


def test_the_build_sees_all_that_the_package_is_made_of():
    wheel = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    admitted = re.findall(r"^!(.+)", (CHECKOUT / ".dockerignore").read_text(), re.MULTILINE)
    assert set(wheel["only-include"]) <= set(admitted)
