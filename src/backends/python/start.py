"""What a worker runs in the user's interpreter. An interpreter that is too old must still be able to read this file."""

import os
import sys

if sys.version_info[:2] < (3, 10):  # noqa: UP036
    sys.exit("tbench needs Python 3.10 or later, and " + sys.executable + " is " + sys.version.split()[0])

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
# tbench's folder may be shared or read-only. What the user's code imports is cached as usual.
caches_nothing, sys.dont_write_bytecode = sys.dont_write_bytecode, True
from tbench_worker.main import main  # noqa: E402

sys.dont_write_bytecode = caches_nothing
sys.exit(main())
