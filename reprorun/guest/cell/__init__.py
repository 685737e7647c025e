"""Programs that run on the cell's own Python, which may be as old as 3.6."""
