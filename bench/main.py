"""Measures palettize beside its peers, and prints Markdown tables."""

import argparse
import shutil
import tempfile
from pathlib import Path

import animations
import clustering
import figures
import folders
import halftones
import interfaces
import limits
import lossless
import node
import peers
import pngquant
import recordings
import screenshots
import sizes
import survey
import tuner
import vectors
from harness import ROOT, Bench

SUITES = {
    "defaults": pngquant.defaults,
    "searches": pngquant.searches,
    "node": node.compare_defaults,
    "size": sizes.photographs,
    "graphics": sizes.graphics,
    "screenshots": screenshots.compare_under_limit,
    "colours": sizes.equal_colours,
    "webp": sizes.webp,
    "bands": sizes.bands,
    "estimates": sizes.estimates,
    "lossless": lossless.lossless,
    "animate": animations.defaults,
    "gifski": animations.equal_looks,
    "gifsicle": animations.recompress,
    "length": animations.measure_long_video,
    "limits": limits.compare_with_grid,
    "recordings": recordings.compare_with_ffmpeg,
    "kmeans": clustering.kmeans,
    "meanshift": clustering.mean_shift,
    "estimators": vectors.kmeans,
    "modes": vectors.mean_shift,
    "smooth": vectors.smooth,
    "batch": folders.throughput,
    "reruns": folders.reruns,
    "scaling": folders.scaling,
    "palettes": interfaces.palettes,
    "halftones": halftones.halftones,
    "memory": interfaces.in_memory,
    "reconstruct": interfaces.reconstruct,
    "survey": survey.survey,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE",
                        help=f"{', '.join(SUITES)} (default: all); figures, for the docs; "
                        "or tune, to fit the constants again")
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared/corpus",
                        help="a folder with photos/, large/ and screens/")
    parser.add_argument("--every", type=int, default=1, metavar="N",
                        help="use every N-th photograph")
    arguments = parser.parse_args()
    known = {**SUITES, "figures": figures.draw, "tune": tuner.tune}
    for name in set(arguments.suites) - set(known):
        parser.error(f"there is no suite '{name}'")
    if not arguments.corpus.is_dir():
        print(f"There is no {arguments.corpus}, so the images are the samples and Debian's.")
    if shutil.which("ssimulacra2") is None:
        print("ssimulacra2 is not on the PATH, so scores are palettize's own estimates.")
    peers.print_versions()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.corpus, Path(scratch), arguments.every)
        for name in arguments.suites or SUITES:
            known[name](bench)


if __name__ == "__main__":
    main()
