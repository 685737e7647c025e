"""The package index, as the user configured it. Only this package ever holds their credentials."""
