"""Run a bug report across Pythons and environments, in sandboxes."""
