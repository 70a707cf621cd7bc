"""Mean-shift and the metrics, against scikit-learn and scikit-image."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage import color, metrics
from sklearn import cluster
from sklearn import metrics as scores
from support import photo, records, refused, run, save, with_alpha


def compressed(*options):
    [record] = records("compress", "a.png", "-f", *options)
    return record, np.load("a.codebook.npy"), cv2.imread("a.labels.png", cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("bandwidth", [12, 20, 45])
def test_mean_shift_finds_scikit_learns_modes(bandwidth):
    pixels = cv2.imread(save("a.png", photo(90, 60))).reshape(-1, 3).astype(float)
    theirs = cluster.MeanShift(bandwidth=bandwidth, bin_seeding=True).fit(pixels).cluster_centers_
    record, ours, _ = compressed("--method", "meanshift", "--bandwidth", bandwidth)
    assert abs(record["modes"] - len(theirs)) <= 1
    gaps = np.linalg.norm(theirs[:, None] - ours, axis=2).min(axis=1)
    assert np.mean(gaps <= 2) >= 0.95


@pytest.mark.parametrize("quantile", [0.01, 0.3])
def test_the_bandwidth_estimate(quantile):
    pixels = cv2.imread(save("a.png", photo(60, 40))).reshape(-1, 3)
    record, _, _ = compressed("--method", "meanshift", "--quantile", quantile)
    expected = cluster.estimate_bandwidth(pixels, quantile=quantile)
    assert record["bandwidth"] == pytest.approx(expected, rel=0.02)


def test_compare():
    first = photo(90, 150)
    run("quantize", save("a.png", first), "-k", 8, "-o", "b.png")
    second = cv2.imread("b.png")[..., ::-1]
    [ours] = records("compare", "a.png", "b.png")
    assert ours["mse"] == pytest.approx(metrics.mean_squared_error(first, second))
    assert ours["psnr"] == pytest.approx(metrics.peak_signal_noise_ratio(first, second))
    assert ours["ssim"] == pytest.approx(
        metrics.structural_similarity(first, second, channel_axis=2))
    assert ours["delta_e"] == pytest.approx(
        color.deltaE_cie76(color.rgb2lab(first), color.rgb2lab(second)).mean(), rel=1e-3)
    [same] = records("compare", "a.png", "a.png")
    assert (same["mse"], same["psnr"], same["ssim"], same["quality"]) == (0, None, 1, 100)
    assert "sizes differ" in refused("compare", "a.png", save("c.png"))


def test_label_agreement_and_stats():
    image = cv2.imread(save("a.png"))
    np.save("first.npy", compressed("-k", 5)[2])
    record, codebook, labels = compressed("-k", 9, "--stats")
    first, second = np.load("first.npy").ravel(), labels.ravel()
    [ours] = records("compare", "--labels", "first.npy", "a.labels.png")
    (_, only_second), (only_first, both) = scores.cluster.pair_confusion_matrix(first, second)
    assert ours == pytest.approx({
        "rand": scores.rand_score(first, second),
        "jaccard": both / (both + only_first + only_second),
        "fowlkes_mallows": scores.fowlkes_mallows_score(first, second),
    })
    assert record["squared_error"] == ((image.astype(int) - codebook[labels]) ** 2).sum()
    assert record["davies_bouldin"] == pytest.approx(
        scores.davies_bouldin_score(image.reshape(-1, 3).astype(float), second), rel=1e-4)
    assert record["iterations"] > 0 and record["dunn"] > 0


def test_a_score_counts_the_alpha_that_a_format_rounds():
    save("a.png", with_alpha(photo()))
    [told] = records("quantize", "a.png", "-o", "a.gif", "--quality", 80)
    [measured] = records("compare", "a.png", "a.gif")
    assert told["quality"] == measured["quality"] < 80
    assert told["psnr"] == pytest.approx(measured["psnr"])


def test_a_report_measures_against_the_flattened_picture():
    [told] = records("quantize", save("a.png", with_alpha(photo())), "-o", "b.png", "--alpha",
                     "flatten", "--report", "r.html")
    assert f"{told['psnr']:.2f} dB" in Path("r.html").read_text()
