"""The `cluster` command, and version 2 of the pair."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import ROOT, SHARED, needs_shared, photo, records, refused, run, save

QUARTERS = np.arange(4).reshape(2, 2).repeat(6, 0).repeat(9, 1)


def classes(bands, dtype):
    """Four values that the type holds exactly."""
    values = np.random.default_rng(0).permutation(4 * bands).reshape(4, bands) % 100
    values[:, 0] = [3, 1, 2, 0]
    scale = 1 if np.dtype(dtype).itemsize == 1 else 300
    return (values * scale - 9 * (np.dtype(dtype).kind != "u")).astype(dtype)[QUARTERS]


def again(extension, labels="a.labels.png"):
    run("reconstruct", "a.codebook.npy", labels, "-fo", f"back.{extension}")
    return f"back.{extension}"


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", ">i2", "u4", "i8", "f2", "f4", ">f8"])
@pytest.mark.parametrize("bands", [1, 7, 256])
def test_arrays_come_back_in_their_type_and_shape(bands, dtype):
    image = classes(bands, dtype)
    for data, labels in ((image, "a.labels.png"), (np.asfortranarray(image), "a.labels.png"),
                         (image.reshape(-1, bands), "a.labels.npy")):
        np.save("a.npy", data)
        run("cluster", "a.npy", "-fk", 4)
        codebook = np.load("a.codebook.npy")
        assert codebook.shape == (4, bands) and codebook.dtype == float
        back = np.load(again("npy", labels))
        assert back.dtype.str[1:] == data.dtype.str[1:] and np.array_equal(back, data)
    assert np.array_equal(codebook[np.load(labels)], data)


@pytest.mark.parametrize("bands, dtype, settings", [
    (6, "u2", {}), (3, "f8", {}), (2, "i2", {"compression": "zlib"}), (200, "f4", {}),
    (4, "u4", {"tile": (16, 16)}), (5, "u1", {"planarconfig": "separate"})])
def test_a_tiffs_bands(bands, dtype, settings):
    data = classes(bands, dtype)
    stored = np.moveaxis(data, 2, 0) if "planarconfig" in settings else data
    tifffile.imwrite("a.tif", stored, photometric="minisblack",
                     **{"planarconfig": "contig", **settings})
    run("cluster", "a.tif", "-k", 4)
    back = tifffile.imread(again("tif"))
    assert back.dtype == dtype and np.array_equal(back, data)
    assert "write .tif or .npy" in refused("reconstruct", "a.codebook.npy", "a.labels.png", "-o",
                                           "b.png")


@pytest.mark.parametrize("bands, dtype", [(1, "u2"), (3, "u2"), (4, "u1")])
def test_a_pngs_samples_are_red_first_and_unmanaged(bands, dtype):
    cv2.imwrite("a.png", classes(bands, dtype))
    run("cluster", "a.png", "-k", 4)
    stored = cv2.imread("a.png", cv2.IMREAD_UNCHANGED)
    assert np.array_equal(cv2.imread(again("png"), cv2.IMREAD_UNCHANGED), stored)
    first = np.load("a.codebook.npy")[np.array(Image.open("a.labels.png"))][..., 0]
    assert np.array_equal(first, stored if bands == 1 else stored[..., 2])


@needs_shared
@pytest.mark.parametrize("name", ["classes-16bit.png", "six-bands.tif"])
def test_the_shared_cases_have_four_quarters(name):
    assert "'cluster'" in refused("compress", SHARED / "cases/files" / name, "-o", ".")
    run("cluster", SHARED / "cases/files" / name, "-k", 4, "--codebook", "c.npy", "--labels",
        "l.npy")
    quarters = [np.unique(q) for half in np.vsplit(np.load("l.npy"), 2) for q in np.hsplit(half, 2)]
    assert sorted(np.concatenate(quarters)) == [0, 1, 2, 3]


def test_what_is_not_finite_is_named_or_masked():
    data = classes(3, "f4")
    data[7, 2, 1], data[11, 0, 0] = np.nan, np.inf
    np.save("a.npy", data)
    assert "a.npy: there is a NaN or an infinity at row 7, column 2, band 1" in refused(
        "cluster", "a.npy")
    mask = np.isfinite(data).all(axis=2)
    mask[0] = False
    [made] = records("cluster", "a.npy", "-k", 4, "--mask", save("mask.png", mask), "--stats")
    assert made["inertia"] == 0 == made["davies_bouldin"] and "label 4" in made["notes"][0]
    data[7, 2] = data[11, 0] = np.nan
    assert np.array_equal(np.load(again("npy")), data, equal_nan=True)
    assert "mask.png: the mask has" in refused("cluster", "a.npy", "-f", "--mask", save("mask.png"))


@pytest.mark.parametrize("options", [
    "-k 3", "-k 3 --init mean --restarts 3", "-k 3 --distance manhattan --weights 1,2",
    "-k 3 --method meanshift", "--method meanshift --quantile 0.2",
    "--method meanshift --bandwidth 0.003 --assign votes"])
def test_both_methods_find_three_blobs_at_any_thread_count(options):
    truth = np.arange(6000) % 3
    centres = np.array([[5, 5], [5.02, 5], [5, 5.03]])
    np.save("a.npy", centres[truth] + np.random.default_rng(0).normal(0, 0.001, (6000, 2)))
    np.save("truth.npy", truth)
    codebooks = set()
    for threads in (1, 2):
        run("cluster", "a.npy", "-f", "--threads", threads, *options.split())
        codebooks.add(Path("a.codebook.npy").read_bytes())
    assert records("compare", "--labels", "truth.npy", "a.labels.npy")[0]["rand"] > 0.999
    assert len(codebooks) == 1


def test_bad_data_and_mixed_pairs():
    for shape in ((3, 257), (2, 2, 2, 2), (0, 3)):
        np.save("a.npy", np.zeros(shape))
        assert "a.npy: the array has shape" in refused("cluster", "a.npy")
    np.save("a.npy", photo()[0])
    assert "48 rows" in refused("cluster", "a.npy", "-k", 49)
    assert "3 positive" in refused("cluster", "a.npy", "--weights", "1,2", status=2)
    run("cluster", "a.npy")
    np.save("a.codebook.npy", np.load("a.codebook.npy") + 1e-9)
    pair = ["reconstruct", "a.codebook.npy", "a.labels.npy", "-o"]
    assert "another codebook" in refused(*pair, "b.npy")
    assert "written as .npy" in refused(*pair, "b.tif", "--allow-edited-codebook")


@pytest.mark.parametrize("name, labels", [("image", "png"), ("rows", "npy")])
def test_version_2_fixtures_still_open(name, labels):
    base = ROOT / "tests/fixtures/v2" / name
    run("reconstruct", f"{base}.codebook.npy", f"{base}.labels.{labels}", "-o", "back.npy")
    expected, back = np.load(f"{base}.expected.npy"), np.load("back.npy")
    assert back.dtype == expected.dtype and np.array_equal(back, expected, equal_nan=True)
