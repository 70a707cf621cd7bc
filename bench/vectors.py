"""The estimators against scikit-learn and faiss, and smoothing against OpenCV."""

from collections.abc import Callable
from typing import Any

import cv2
import faiss
import numpy as np
from harness import PALETTIZE, Bench, means, median_seconds, ms, race_cells, row, seconds, table
from palettize.cluster import KMeans, MeanShift
from peers import fit_sklearn
from scipy.spatial.distance import cdist


def mixture(count: int, axes: int, parts: int = 40) -> Any:
    """Overlapping Gaussians of uneven sizes and widths."""
    random = np.random.default_rng(0)
    part = random.choice(parts, count, p=random.dirichlet(np.full(parts, 2)))
    centres = random.normal(0, 3, (parts, axes)).astype(np.float32)
    widths = random.uniform(0.5, 2, (parts, 1)).astype(np.float32)
    return centres[part] + widths[part] * random.standard_normal((count, axes), np.float32)


def features(bench: Bench) -> Any:
    """A million pixels' Lab, blurred Lab and position."""
    lab = cv2.cvtColor(cv2.imread(str(bench.resized(1))).astype(np.float32) / 255,
                       cv2.COLOR_BGR2Lab)
    place = np.moveaxis(np.indices(lab.shape[:2], np.float32), 0, 2) / 20
    return np.dstack([lab, cv2.GaussianBlur(lab, (0, 0), 4), place]).reshape(-1, 8)


def fit(rows: Any, clusters: int) -> list[float]:
    """Both times, and our inertia as a share of theirs."""
    model = KMeans(clusters, random_state=0)
    taken = median_seconds(lambda: model.fit(rows))
    peer = fit_sklearn("KMeans", rows, n_clusters=clusters, random_state=0)
    return [taken, peer.seconds, model.inertia_ / inertia(rows, peer.centres)]


def inertia(rows: Any, centres: Any) -> float:
    """Summed in doubles, which neither peer does."""
    model = KMeans(len(centres)).fit(centres)
    model.cluster_centers_ = centres
    return -model.score(rows)


def kmeans(bench: Bench) -> None:
    table("`KMeans.fit` against scikit-learn's", "Rows", "K", "palettize", "scikit-learn",
          "Speed-up", "Inertia", "faiss", "Its inertia")
    *times, share = means(fit(cv2.imread(str(path)).reshape(-1, 3), 16)
                          for path in bench.images("photos")[::2])
    row("Photos' pixels", 16, *race_cells(*times), f"{share:.2%}", "", "")
    sets: list[tuple[str, Callable[[], Any], tuple[int, ...]]]
    sets = [("1M x 8, a mixture", lambda: mixture(10**6, 8), (16, 256)),
            ("1M x 8, a picture's features", lambda: features(bench), (16, 256)),
            ("1M x 2", lambda: mixture(10**6, 2), (16,)),
            ("1M x 32", lambda: mixture(10**6, 32), (16,)),
            ("200,000 x 128", lambda: mixture(200_000, 128), (16, 256)),
            ("200 x 2", lambda: mixture(200, 2), (8,)),
            ("10,000 x 8", lambda: mixture(10**4, 8), (16, 256)),
            ("10M x 8", lambda: mixture(10**7, 8), (16,))]
    for name, make, counts in sets:
        rows = make()
        for clusters in counts:
            ours, theirs, share = fit(rows, clusters)
            peer = faiss.Kmeans(rows.shape[1], clusters, min_points_per_centroid=1)
            taken = seconds(lambda: (peer.train(rows), peer.assign(rows)))
            lost = inertia(rows, peer.centroids) / KMeans(clusters, random_state=0).fit(
                rows).inertia_ * share
            row(name, clusters, *race_cells(ours, theirs), f"{share:.2%}", ms(taken), f"{lost:.1%}")


def mean_shift(_: Bench) -> None:
    table("`MeanShift.fit` against scikit-learn's", "Rows", "Seeds", "palettize", "scikit-learn",
          "Speed-up", "Modes", "Theirs", "Farthest apart, in bandwidths")
    for count, axes, bandwidth, binned in ((50_000, 2, 1, True), (50_000, 5, 3, True),
                                           (2000, 2, 1, False)):
        rows = mixture(count, axes, 12).astype(float)
        ours = MeanShift(bandwidth=bandwidth, bin_seeding=binned)
        theirs = fit_sklearn("MeanShift", rows, bandwidth=bandwidth, bin_seeding=binned, n_jobs=-1)
        times = median_seconds(lambda: ours.fit(rows)), theirs.seconds
        apart = cdist(theirs.centres, ours.cluster_centers_).min(axis=1).max()
        row(f"{count:,} x {axes}", "Bins" if binned else "Every row", *race_cells(*times),
            len(ours.cluster_centers_), len(theirs.centres), f"{apart / bandwidth:.4f}")


def smooth(bench: Bench) -> None:
    table("`compress --smooth 16,32` against `cv::pyrMeanShiftFiltering` alone, with its defaults",
          "Images", "palettize", "OpenCV", "Speed-up")
    for group, images in (("photos", bench.images("photos")[::2]),
                          ("large", bench.moderate("large")[:1])):
        times = []
        for path in images:
            pixels = cv2.imread(str(path))
            command = [PALETTIZE, "compress", path, "--smooth", "16,32", "-qo", bench.out]
            times.append([*bench.race(command, runs=1),
                          seconds(lambda: cv2.pyrMeanShiftFiltering(pixels, 16, 32))])
        row(group, *race_cells(*means(times)))
