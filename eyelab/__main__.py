"""`python -m eyelab` is the `eyelab` command."""

import sys

from eyelab.cli import main

if __name__ == "__main__":
    sys.exit(main())
