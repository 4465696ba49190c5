import sys

from pytensor_bench.cli import main

sys.exit(main())
