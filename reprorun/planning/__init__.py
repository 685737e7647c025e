"""A freeze and a Python to a Lock, with every departure recorded as drift. Nothing here builds or installs."""
