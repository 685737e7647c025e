"""The values that pass between packages. All are frozen, and msgspec can store any of them."""
