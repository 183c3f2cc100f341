"""`python -m initlab`."""

from .cli import main

main()
