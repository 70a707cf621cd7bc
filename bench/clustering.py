"""K-means and mean-shift against scikit-learn and OpenCV."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from harness import PALETTIZE, Bench, Command, means, ms, race_cells, record, row, seconds, table
from peers import fit_sklearn


def compress(bench: Bench, image: Path, *options: object) -> Command:
    return [PALETTIZE, "compress", image, "-qo", bench.out, *options]


def psnr(pixels: Any, centres: Any, labels: Any) -> float:
    return float(cv2.PSNR(pixels, centres.round()[labels.ravel()], 255))


def kmeans_on(bench: Bench, image: Path, colours: int) -> list[float]:
    pixels = cv2.imread(str(image)).reshape(-1, 3).astype(np.float32)
    peer = fit_sklearn("KMeans", pixels, n_clusters=colours, random_state=0)
    figures = [peer.seconds, psnr(pixels, peer.centres, peer.labels)]

    found: list[Any] = []
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 1.0)
    figures.append(seconds(lambda: found.extend(
        cv2.kmeans(pixels, colours, None, stop, 1, cv2.KMEANS_PP_CENTERS))))
    figures.append(psnr(pixels, found[2], found[1]))

    for effort, runs in (("normal", 5), ("max", 1)):
        options = ["-k", colours, "--effort", effort]
        figures += bench.race(compress(bench, image, *options), runs=runs)
        figures.append(record("compress", image, "-fo", bench.out, *options)["psnr"])
    return figures


def kmeans(bench: Bench) -> None:
    table("`compress` against K-means peers, on the photos", "K", "palettize", "scikit-learn",
          "Speed-up", "`--effort max`", "cv::kmeans")
    for colours in (4, 16, 64, 256):
        figures = means(kmeans_on(bench, image, colours) for image in bench.images("photos"))
        sklearn, opencv, normal, best = (
            f"{figures[i + 1]:.3f} dB, {ms(figures[i])}" for i in range(0, len(figures), 2))
        row(colours, normal, sklearn, f"{figures[0] / figures[4]:.0f}x", best, opencv)


def mean_shift_on(bench: Bench, image: Path, bandwidth: int) -> list[float]:
    pixels = cv2.imread(str(image)).reshape(-1, 3).astype(float)
    peer = fit_sklearn("MeanShift", pixels, bandwidth=bandwidth, bin_seeding=True)
    command = compress(bench, image, "--method", "meanshift", "--bandwidth", bandwidth)
    [ours] = bench.race(command, runs=5)
    modes = np.load(bench.out / f"{image.stem}.codebook.npy")
    gaps = np.linalg.norm(peer.centres[:, None] - modes, axis=2).min(axis=1)
    return [ours, peer.seconds, np.mean(gaps <= 2), abs(len(modes) - len(gaps))]


def mean_shift(bench: Bench) -> None:
    table("Mean-shift against scikit-learn, on every sixth photo", "Bandwidth", "palettize",
          "scikit-learn", "Speed-up", "Modes matched", "Greatest difference in count")
    for bandwidth in (20, 45):
        rows = [mean_shift_on(bench, image, bandwidth) for image in bench.images("photos")[::6]]
        ours, theirs, matched, _ = means(rows)
        row(bandwidth, *race_cells(ours, theirs), f"{matched:.0%}", max(r[3] for r in rows))

    table("Mean-shift's bandwidth search against our K-means", "Images", "K", "Mean-shift",
          "K-means", "Time ratio", "Mean modes")
    for group in ("photos", "large"):
        for colours in (16, 256):
            rows = []
            for image in bench.images(group):
                options = ["-k", colours, "--method", "meanshift"]
                times = bench.race(compress(bench, image, *options),
                                   compress(bench, image, "-k", colours))
                found = record("compress", image, "-fo", bench.out, *options)
                rows.append([*times, found["modes"]])
            shift, plain, modes = means(rows)
            row(group, colours, ms(shift), ms(plain), f"{shift / plain:.1f}x", f"{modes:.1f}")
