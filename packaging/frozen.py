"""The entry point of the self-contained folder."""

import multiprocessing

from qtviz.cli.main import main

multiprocessing.freeze_support()  # a study's workers are this same program
main()
