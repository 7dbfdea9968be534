"""Why the service could not do as asked. The client raises the same errors as the server."""

from optsweep.core.errors import OptsweepError


class ServiceError(OptsweepError):
    """An error with an HTTP status of its own. Any other `OptsweepError` is a 422."""

    status: int


class Unauthorized(ServiceError):
    status = 401


class NotFound(ServiceError):
    status = 404


class Conflict(ServiceError):
    status = 409


class TooLarge(ServiceError):
    status = 413

    @classmethod
    def unless(cls, size: int, most: int, what: str) -> None:
        if size > most:
            raise cls(f"{what} is over the limit of {most:,} bytes")


class Unavailable(ServiceError):
    """The server or its database cannot be reached. Trying again later may work."""

    status = 503


class DiskFull(ServiceError):
    status = 507


class SweepError(OptsweepError):
    """A sweep that was waited for failed or was cancelled. Its finished runs can still be read."""
