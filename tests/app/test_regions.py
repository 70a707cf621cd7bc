from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage.measure import label
from support import (QUANTIZE, SHARED, assert_close, decoded, needs_shared, photo, records, refused,
                     rgba, run, save, statuses, tree, with_alpha)

INKS = [(250, 245, 235), (20, 20, 30), (200, 30, 40), (130, 130, 135)]


@pytest.mark.parametrize("spatial, colour", [(16, 32), (3, 10), (2.5, 20.5), (40, 255), (0.5, 9)])
def test_smoothing_is_opencvs(spatial, colour):
    pixels = photo(75, 50)
    expected = cv2.pyrMeanShiftFiltering(pixels, spatial, colour, maxLevel=0)
    assert_close(decoded(save("a.png", pixels), "--smooth", f"{spatial},{colour}"), rgba(expected))


def test_smoothing_keeps_alpha_and_ignores_hidden_colours():
    pixels = with_alpha(np.full((20, 48, 3), 9, np.uint8))
    assert_close(decoded(save("a.png", pixels), "--smooth", "8,40"), rgba(pixels))


@pytest.mark.parametrize("options", ["", "--palette web", "--method meanshift", "--max-bytes 2k"])
def test_no_region_is_too_small(options):
    [made] = records("quantize", save("a.png", photo(150, 100)), "-o", "b.png", "--min-region", 25,
                     "--regions", "r.npy", *options.split())
    regions = np.load("r.npy")
    assert np.array_equal(regions, label(np.array(Image.open("b.png")), -1, connectivity=1) - 1)
    assert np.bincount(regions.ravel()).min() >= 25 and made["regions"] == regions.max() + 1 > 3


def test_a_speck_joins_its_closest_neighbour_and_alpha_stays():
    pixels = np.full((20, 20, 4), 255, np.uint8)
    pixels[:, :10, :3] = 0
    pixels[5:7, 7:11, :3] = (200, 255, 200)
    pixels[15, 3] = 0
    result = decoded(save("a.png", pixels), "--min-region", 9)
    assert (result[5:7, 7:11] == 255).all() and result[15, 3, 3] == 0
    assert "dithering" in refused("quantize", "a.png", "-o", "b.png", "--min-region", 9, "--dither",
                                  "diffusion", status=2)


def test_fringes_go_and_thin_lines_stay():
    large = np.full((480, 640, 3), INKS[0], np.uint8)
    cv2.circle(large, (200, 240), 150, INKS[1], -1)
    cv2.rectangle(large, (401, 50), (602, 201), INKS[2], -1)
    cv2.rectangle(large, (400, 280), (599, 399), INKS[3], -1)
    large[440:448, 400:600] = INKS[3]
    save("a.jpg", cv2.resize(large, (160, 120), interpolation=cv2.INTER_AREA), quality=92)
    [made] = records("quantize", "a.jpg", "-o", "b.png", "-k", 4, "--min-region", 5, "--regions",
                     "r.npy")
    assert made["regions"] == 5


@needs_shared
def test_the_shared_case_has_five_regions():
    assert records("compress", SHARED / "cases/files/four-inks.jpg", "-o", ".", "-k", 4,
                   "--min-region", 20, "--regions", "r.npy")[0]["regions"] == 5


def test_masks_are_named_by_index_and_colour():
    run("compress", save("a.png"), "-k", 3, "--masks", "inks")
    labels = np.array(Image.open("a.labels.png"))
    for index, (b, g, r) in enumerate(np.load("a.codebook.npy")):
        mask = Image.open(f"inks/0{index}-{r:02x}{g:02x}{b:02x}.png")
        assert mask.mode == "1" and np.array_equal(mask, labels == index)


def test_batch_keeps_regions_and_masks_up_to_date():
    save("in/sub/a.png")
    job = ["in", "-o", "out", *QUANTIZE, "--regions", "regions.npy", "--masks", "inks", "--resume"]
    assert statuses(*job, "-k", 4) == {"written": 1}
    made = tree("out")
    assert len(made) == 6 and "sub/a.regions.npy" in made
    assert statuses(*job, "-k", 4) == {"skipped": 1} and tree("out") == made
    next(Path("out/sub/a.inks").iterdir()).unlink()
    assert statuses(*job, "-k", 4) == {"written": 1} and tree("out") == made
    run("batch", *job, "-k", 2)
    assert len(tree("out")) == 4


@pytest.mark.parametrize("command", [["compress", "-fo", "."], ["quantize", "-fo", "a.gif"]])
def test_black_pixels_shape_nothing(command):
    pixels, mask = photo(96, 64), np.zeros((64, 96), np.uint8)
    pixels[:, 48:] = (0, 255, 0)
    mask[:, :48] = 1
    options = ["--mask", save("mask.png", mask), "-k", 8, "--width", 48]
    run(command[0], save("a.png", pixels), *command[1:], *options)
    entries = np.load("a.codebook.npy") if command[0] == "compress" else rgba("a.gif")[..., :3]
    assert (entries[..., 1] - entries[..., [0, 2]].max(axis=-1).astype(int)).max() < 20
    assert "the --mask is 96 x 64" in refused(command[0], save("b.png"), *command[1:], *options)


def test_shares_follow_the_mask():
    pixels = np.array([[(255, 0, 0), (0, 255, 0), (0, 0, 255)]], np.uint8)
    mask = save("mask.png", np.array([[255, 85, 0]], np.uint8))
    lines = run("palette", save("a.png", pixels), "--mask", mask).stdout.decode().split()
    assert lines == ["#ff0000", "75.0%", "#00ff00", "25.0%"]


def test_the_bytes_go_where_the_mask_is_white():
    pixels, mask = photo(300, 200), np.zeros((200, 300), np.uint8)
    mask[:, :100] = 255
    save("a.png", pixels)

    def result(*options):
        [made] = records("quantize", "a.png", "-fo", "b.png", *options)
        return made["bytes_out"], ((rgba("b.png") - rgba(pixels))[:, :100] ** 2).mean()

    masked = ["--mask", save("mask.png", mask)]
    assert result("--max-bytes", "14k", *masked)[1] < 0.7 * result("--max-bytes", "14k")[1]
    plain, weighted = result("--quality", 75), result("--quality", 75, *masked)
    assert weighted[0] < 0.8 * plain[0] and weighted[1] < 1.5 * plain[1]
