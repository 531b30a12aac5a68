"""Pictures: SVG with no dependency, and DOT for Graphviz."""
