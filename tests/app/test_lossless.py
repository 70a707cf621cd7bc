"""--lossless, and the packing of exact results."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import add_chunk, chunk, photo, png, records, refused, run, save, vips, with_alpha

RANDOM = np.random.default_rng(0)
GREY = photo()[..., 0]


def all_of(path):
    """Hidden colours too."""
    return np.array(Image.open(path).convert("RGBA"))


def form(path):
    return tuple(Path(path).read_bytes()[24:26])


def size(path):
    return Path(path).stat().st_size


def keyed(pixels):
    pixels = np.dstack([pixels | 1, np.full(pixels.shape[:2], 255, np.uint8)])
    pixels[:9] = 254, 0, 254, 0
    return pixels


@pytest.mark.parametrize("effort", ["fast", "normal", "max"])
@pytest.mark.parametrize("pixels, expected", [
    (with_alpha(photo()), (8, 6)),
    (np.dstack([photo(), GREY | 255]), (8, 2)),
    (keyed(photo()), (8, 2)),
    (np.dstack([GREY] * 3), (8, 0)),
    (with_alpha(np.dstack([GREY] * 3)), (8, 4)),
    (RANDOM.integers(0, 4, (40, 41), np.uint8) * 85, (2, 0)),
    (RANDOM.integers(0, 256, (9, 4), np.uint8)[RANDOM.integers(0, 9, (40, 41))], (4, 3)),
], ids=["rgba", "opaque", "keyed", "grey", "grey-alpha", "four-greys", "few"])
def test_every_pixel_stays_in_the_leanest_form(pixels, expected, effort):
    for source in (save("a.png", pixels, compress_level=0), save("a.tif", pixels)):
        for output in ("b.png", "b.webp"):
            [record] = records("quantize", source, "--lossless", "--effort", effort, "-fo", output)
            assert record["exact"] and np.array_equal(all_of(output), all_of(source))
        assert form("b.png") == expected


def test_16_bits_stay_unless_8_hold_them():
    deep = RANDOM.integers(0, 65536, (20, 21, 4), np.uint16)
    for pixels, depth in ((deep, 16), (deep // 257 * 257, 8)):
        cv2.imwrite("a.png", pixels)
        run("quantize", "a.png", "--lossless", "-fo", "b.png")
        assert form("b.png") == (depth, 6)
        assert np.array_equal(cv2.imread("b.png", -1), pixels // (1 if depth == 16 else 257))
    cv2.imwrite("a.png", deep)
    assert "a PNG can hold it" in refused("quantize", "a.png", "--lossless", "-o", "b.webp")


@pytest.mark.parametrize("source", ["p3.png", "p3.tif"])
@pytest.mark.parametrize("output", ["b.png", "b.webp"])
def test_the_profile_stays(source, output):
    vips("icc_transform", save("a.png"), source, "p3", "--input-profile", "srgb")
    run("quantize", source, "--lossless", "-o", output)
    assert np.array_equal(all_of(output), all_of(source))
    assert Image.open(output).info["icc_profile"][128:] == Image.open(source).info[
        "icc_profile"][128:]


def test_in_place_it_keeps_the_chunks_and_is_done_at_once():
    save("site/a.png", with_alpha(photo()), compress_level=0)
    add_chunk("site/a.png", chunk(b"tEXt", b"Author\0Somebody"))
    before = all_of("site/a.png")
    job = ["batch", "site", "--mode", "quantize", "--in-place", "--lossless"]
    assert records(*job)[0]["status"] == "written"
    assert np.array_equal(all_of("site/a.png"), before)
    assert Image.open("site/a.png").info["Author"] == "Somebody"
    assert records(*job)[0]["status"] == "unchanged"


def test_what_would_lose_something_is_refused():
    Image.fromarray(photo()).convert("CMYK").save("a.tif")
    tifffile.imwrite("b.tif", (photo() / 255).astype("f4"), photometric="rgb")
    assert "CMYK" in refused("quantize", "a.tif", "--lossless", "-o", "out.png")
    assert "floating-point" in refused("quantize", "b.tif", "--lossless", "-o", "out.png")
    for options in (["-o", "out.gif"], ["-o", "out.png", "-k", 8]):
        assert "--lossless" in run("quantize", save("a.png"), "--lossless", *options,
                                   status=2).stderr


def test_an_exact_gradient_is_packed_deeply():
    y, x = np.indices((630, 1200))
    table = np.dstack([np.arange(227), np.arange(227) // 2, 240 - np.arange(227)])[0]
    save("a.png", table.astype(np.uint8)[(x + y) * 226 // 1828])
    run("quantize", "a.png", "-o", "b.png")
    assert np.array_equal(all_of("b.png"), all_of("a.png"))
    Image.open("b.png").save("best-of-zlib.png", compress_level=9)
    assert size("b.png") < 1.1 * size("best-of-zlib.png")


def test_an_indexed_png_that_fits_does_not_grow():
    Image.fromarray(photo(200, 150)).quantize(16).save("a.png")
    run("quantize", "a.png", "--in-place", "--lossless", "--effort", "max")
    run("quantize", "a.png", "-o", "b.png")
    assert size("b.png") <= size("a.png")
    assert np.array_equal(np.array(Image.open("b.png")), np.array(Image.open("a.png")))


def test_indices_without_their_table_are_not_taken_for_greys():
    Path("a.png").write_bytes(png(2, 1, 8, 3, b"\0\0\1"))
    assert "palette is missing" in refused("quantize", "a.png", "--lossless", "-o", "b.png")
