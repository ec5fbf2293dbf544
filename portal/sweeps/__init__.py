"""What APScheduler and `portal sweep` run. Any number of nodes may run any of it at once."""
