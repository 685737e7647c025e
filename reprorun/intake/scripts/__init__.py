"""The scripts and files in a report."""
