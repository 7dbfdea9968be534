"""Show the methods and functions that a spec can name."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from optsweep.core.errors import OptsweepError
from optsweep_cli.connection import has_server, settings_with
from optsweep_cli.terminal import AsJson, Plugins, print_table, printable

Name = Annotated[str | None, typer.Argument(help="Describe just this one, in full.")]


def methods(name: Name = None, as_json: AsJson = False, plugin: Plugins = None) -> None:
    """List the methods and their parameters."""
    found = _catalogue("method", name, plugin)
    if as_json:
        print(json.dumps(found))
        return
    if name is None:
        print_table(
            ("method", "summary", "parameters"),
            [
                (m["name"], m["summary"], ", ".join(p["name"] for p in m["parameters"]))
                for m in found
            ],
        )
        return
    print(printable("{name}: {summary}\n\n{description}\n".format_map(found[0])))
    print_table(
        ("parameter", "default", "meaning"),
        [
            (
                p["name"],
                str(p["default"]),
                p["meaning"] + (f" ({', '.join(p['options'])})" if p["options"] else ""),
            )
            for p in found[0]["parameters"]
        ],
    )


def functions(name: Name = None, as_json: AsJson = False, plugin: Plugins = None) -> None:
    """List the functions."""
    found = _catalogue("function", name, plugin)
    if as_json:
        print(json.dumps(found))
        return
    if name is None:
        print_table(
            ("function", "box", "summary"),
            [
                (f["name"], str(f["bounds"]).replace(".0,", ",").replace(".0]", "]"), f["summary"])
                for f in found
            ],
        )
        return
    print_table(
        ("", ""), [(key, str(value)) for key, value in found[0].items() if value not in (None, {})]
    )


def _catalogue(kind: str, name: str | None, files: list[Path] | None) -> list[dict[str, Any]]:
    """Ask the running server, which may have plug-ins, or else the library."""
    from optsweep import Client, catalogue

    settings = settings_with(files)
    if has_server(settings) and not files:
        with Client() as client:
            found = client.methods() if kind == "method" else client.functions()
    else:
        catalogue.load(settings.plugins)
        described = (
            catalogue.describe_methods() if kind == "method" else catalogue.describe_functions()
        )
        found = [entry.model_dump(mode="json") for entry in described]
    if name is None:
        return found
    by_name = {entry["name"]: entry for entry in found}
    try:
        return [by_name[catalogue.canonical(kind, name, by_name)]]
    except ValueError as error:
        raise OptsweepError(str(error)) from None


COMMANDS = [methods, functions]
