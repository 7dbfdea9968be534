"""Settings from `OPTSWEEP_*` variables, and the files of the data folder."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import Annotated, Any, Self

import platformdirs
from pydantic import Field, FilePath, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from optsweep.core.errors import OptsweepError

Token = Annotated[str, Field(pattern=r"^[!-~]+$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPTSWEEP_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("optsweep"))
    db: str | None = Field(None, repr=False)
    url: str | None = None
    token: Token | None = Field(None, repr=False)
    ray_address: str | None = None
    ray_token: Token | None = Field(
        default_factory=lambda: os.getenv("RAY_AUTH_TOKEN") or None, repr=False
    )
    #: The CPUs that this machine gives to Ray: all of them unless set.
    cpus: int | None = Field(None, ge=0)
    #: Seconds after which a task that was expected to be short counts as hung.
    time_limit: float = Field(3600, gt=0, le=1e7)
    plugins: Annotated[list[FilePath], NoDecode] = []

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Read the environment. What is `given`, and is not None, wins over it."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            faults = (f"OPTSWEEP_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
            raise OptsweepError("\n".join(faults)) from None

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("plugins", mode="before")
    @classmethod
    def _paths(cls, paths: Any) -> list[Path]:
        listed = paths.split(os.pathsep) if isinstance(paths, str) else paths
        return [Path(path).expanduser().absolute() for path in listed if path]

    def environment(self) -> dict[str, str]:
        """The variables that give a server these settings. Its clients bring their plug-ins."""
        values = {**dict(self), "plugins": ""}
        return {f"OPTSWEEP_{k.upper()}": str(v) for k, v in values.items() if v is not None}

    def path(self, name: str) -> Path:
        """A place in the data folder, which is made if it is missing."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.home / name

    def database_url(self) -> str:
        return self.db or self.default_database_url()

    def default_database_url(self) -> str:
        return f"sqlite:///{self.path('optsweep.db')}"

    def api_token(self) -> str:
        return self.token or self._secret("token")

    def cluster_token(self) -> str:
        """Ray's token. It allows running any code, so it is never the API's."""
        return self.ray_token or self._secret("ray-token")

    def _secret(self, name: str) -> str:
        path = self.path(name)
        if not path.exists():
            # Linking a finished 0600 file into place leaves one winner among racing processes.
            with tempfile.NamedTemporaryFile("w", dir=self.home) as draft:
                print(secrets.token_hex(32), file=draft, flush=True)
                try:
                    os.link(draft.name, path)
                except FileExistsError:
                    return self._secret(name)
        secret = path.read_text().strip()
        if not secret:
            raise OptsweepError(f"{path} is empty; delete it to get a new token")
        return secret
