"""Workers, of Ray or of this machine alone, and the task that they run."""
