"""Suites, and what a night makes of their cells: buckets, reruns and blame."""
