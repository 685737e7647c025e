"""The environments in a report: one reader for each family of listing."""
