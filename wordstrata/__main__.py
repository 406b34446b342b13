"""Run the command-line interface as `python -m wordstrata`."""

from wordstrata.cli.main import main

main()
