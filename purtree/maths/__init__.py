"""Mathematics: information theory and criteria. It knows nothing of trees or tables."""
