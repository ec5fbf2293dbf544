"""Changes to a workflow’s file, as pure functions of its text."""
