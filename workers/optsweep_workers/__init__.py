"""Ray: starting or joining it, and the task that runs a batch."""
