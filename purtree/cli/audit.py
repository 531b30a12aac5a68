"""`purtree audit`."""

from argparse import Namespace

from purtree.cli.tables import read
from purtree.edges.auditing import audit
from purtree.errors import holding_back_warnings


def run(options: Namespace) -> None:
    with holding_back_warnings():  # The audit itself lists them.
        data = read(options)
    print(audit(data))
