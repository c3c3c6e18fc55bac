"""What ./pgstack runs."""

import sys

from pgstack.cli import main

sys.exit(main())
