"""Mutation testing: do the tests notice a small fault? See docs/contributing.md."""
