"""`python -m sgn_fast` is the `sgn-fast` command."""

import sys

from .cli import main

sys.exit(main())
