"""The spatial suite: the k-d tree, on points of few dimensions."""
