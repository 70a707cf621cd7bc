"""Times one scikit-learn fit. It runs in conda-forge's Python, as Debian's scikit-learn is old.

Usage: sklearn_worker.py ESTIMATOR PARAMETERS_JSON ROWS.npy RESULT.npz
"""

import json
import sys
import time

import numpy as np
from sklearn import cluster

WARM_UP_ROW_COUNT = 500

if __name__ == "__main__":
    name, parameters, rows_path, result_path = sys.argv[1:]
    rows = np.load(rows_path)
    model = getattr(cluster, name)(**json.loads(parameters))
    # A first fit also loads modules and starts thread pools.
    model.fit(rows[::max(len(rows) // WARM_UP_ROW_COUNT, 1)])
    start = time.perf_counter()
    model.fit(rows)
    np.savez(result_path, seconds=time.perf_counter() - start, centres=model.cluster_centers_,
             labels=model.labels_)
