"""Edges: where tables come in, and where models go out as text, pictures, files and code."""
