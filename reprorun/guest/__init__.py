"""Code that is copied into the store and runs inside sandboxes. It imports nothing else of reprorun."""
