"""What archives need of the database and the scheduler. The format is `optsweep.archive`."""
