"""What to say about each kind of result, as a Page that any format can lay out."""
