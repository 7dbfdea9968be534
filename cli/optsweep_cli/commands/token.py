"""Print a token."""

from typing import Annotated

import typer

from optsweep.client.settings import Settings


def token(
    ray: Annotated[
        bool, typer.Option("--ray", help="Print Ray's, for its dashboard and workers.")
    ] = False,
) -> None:
    """Print the API's token."""
    settings = Settings.load()
    print(settings.cluster_token() if ray else settings.api_token())
