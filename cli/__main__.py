import sys

from taran_rl.cli import main

sys.exit(main())
