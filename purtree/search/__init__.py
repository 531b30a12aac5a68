"""Search: the best split of one node. It knows nothing of recursion or stopping."""
