"""`python -m zenv` is the same as `zenv`."""

import sys

from zenv.cli import main

sys.exit(main())
