"""Prints what goes in the report of gpu-check."""

import sys


def require(holds: object, otherwise: str) -> None:
    if not holds:
        print(f"failed: {otherwise}", flush=True)
        sys.exit(1)
