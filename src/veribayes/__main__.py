"""`python -m veribayes`."""

import sys

from veribayes.cli import main

sys.exit(main())
