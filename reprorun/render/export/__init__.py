"""A cell as files that reproduce it without reprorun."""
