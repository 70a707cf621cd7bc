"""The peers that are newer than Debian's, and every peer's version."""

import functools
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import ROOT, row, run, table

NODE_MODULES = ROOT / "bench/node_modules"
DEBIAN_PEERS = ["pngquant", "libimagequant0", "optipng", "zopfli", "gifsicle", "ffmpeg", "webp",
                "libvips-tools", "imagemagick", "python3-opencv", "python3-numpy", "python3-pil",
                "python3-skimage", "python3-faiss"]


class Fit(NamedTuple):
    seconds: float
    centres: Any
    labels: Any


@functools.cache
def get_latest_python() -> str:
    return run([ROOT / "scripts/install-python"]).strip()


def fit_sklearn(estimator: str, rows: Any, **parameters: object) -> Fit:
    """The time is that of `fit` alone."""
    with tempfile.TemporaryDirectory() as directory:
        rows_path, result_path = Path(directory, "rows.npy"), Path(directory, "result.npz")
        np.save(rows_path, rows)
        run([get_latest_python(), "-IB", ROOT / "bench/sklearn_worker.py", estimator,
             json.dumps(parameters), rows_path, result_path])
        with np.load(result_path) as result:
            return Fit(float(result["seconds"]), result["centres"], result["labels"])


def print_versions() -> None:
    table("Peers", "Peer", "Version", "From")
    row("scikit-learn", run([get_latest_python(), "-Ic", "import sklearn as s; print(s.__version__)"
                             ]).strip(), "conda-forge")
    for name in json.loads((ROOT / "bench/package.json").read_text())["dependencies"]:
        row(name, json.loads((NODE_MODULES / name / "package.json").read_text())["version"], "npm")
    for name in DEBIAN_PEERS:
        version = subprocess.check_output(["dpkg-query", "-Wf", "${Version}", name], text=True)
        row(name, re.sub(r"^\d+:|[-+~].*", "", version), "Debian")
