"""Commands."""

import os

# NumPy and SciPy each bring an OpenBLAS, whose idle threads would spin on the other's cores.
# It reads this as it loads: spin for 2**18 cycles, where the default is 2**26 or more.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
