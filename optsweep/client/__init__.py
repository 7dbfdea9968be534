"""The Python client of the service."""

from optsweep.client.client import Client
from optsweep.client.sweep import Sweep

__all__ = ["Client", "Sweep"]
