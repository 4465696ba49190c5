import sys

from pytensor_bench.cli.main import main

sys.exit(main())
