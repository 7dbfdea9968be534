"""What archives need of the database and the scheduler. The format is `optsweep.archive`."""

from optsweep_services.archives.exporting import written  # noqa: F401
