"""`python -m purtree`."""

from purtree.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
