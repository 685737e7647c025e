"""What the command line calls. Each function takes values as users write them, and returns typed results."""
