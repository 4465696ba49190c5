import sys

from pytensor_bench._cli.main import main

sys.exit(main())
