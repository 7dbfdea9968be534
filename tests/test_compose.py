"""What can be checked of the containers without a Docker engine."""

from pathlib import Path

import pytest
import typer.main
from ruamel.yaml import YAML

from optsweep.client.settings import Settings
from optsweep_cli.main import application

SERVICES = YAML(typ="safe").load(Path(__file__).parents[1] / "docker-compose.yml")["services"]


def test_only_the_api_and_the_dashboard_are_published_on_loopback():
    ports = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert ports == {"api": ["127.0.0.1:8000:8000"], "ray-head": ["127.0.0.1:8265:8265"]}


@pytest.mark.parametrize("service", SERVICES.values(), ids=SERVICES)
def test_a_service_is_watched_and_has_no_default_secret(service):
    assert service["restart"] == "unless-stopped"
    assert service["healthcheck"]["test"][0] == "CMD"
    secrets = [v for k, v in service["environment"].items() if k.endswith(("TOKEN", "PASSWORD"))]
    assert secrets
    assert all(":?" in value for value in secrets)


@pytest.mark.parametrize("name", ["api", "ray-head", "worker"])
def test_commands_and_settings_exist(name):
    command, *arguments = SERVICES[name]["command"]
    typer.main.get_command(application(command)).commands[command].make_context(command, arguments)
    own = {key for key in SERVICES[name]["environment"] if key.startswith("OPTSWEEP_")}
    assert own <= {f"OPTSWEEP_{field.upper()}" for field in Settings.model_fields}
