"""What the command and each process of the service do first."""

import gc
import logging
import os


def set_up_process(log_format: str) -> None:
    # Our matrices are small and our work is spread by other means. With a busy core, BLAS's own
    # threads would make each call a hundred times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Samples are many small objects, which the default would scan over and over.
    gc.set_threshold(50_000, 10, 10)
    logging.basicConfig(format=log_format, level=logging.WARNING)
    logging.getLogger("supersite").setLevel(logging.INFO)
