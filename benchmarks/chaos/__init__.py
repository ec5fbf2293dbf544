"""Kills Portal under load, then compares what its users were told with what it stored."""
