"""Real files from the shared test data, where that is present."""

import subprocess

import cv2
import numpy as np
from PIL import Image, ImageOps
from support import SHARED, assert_close, decoded, needs_shared, records, refused, rgba, run

pytestmark = needs_shared
CASES = SHARED / "cases"


def files(folder, pattern):
    found = sorted(folder.glob(pattern))
    assert found, f"{folder} has no {pattern}"
    return found


def by_libvips(path):
    def vips(*arguments):
        return subprocess.run(["vips", *arguments], capture_output=True).returncode == 0

    assert vips("autorot", path, "upright.v")
    has_profile = path.suffix == ".jpg" and "icc_profile" in Image.open(path).info
    assert vips("icc_transform" if has_profile else "colourspace", "upright.v", "vips.png", "srgb")
    return rgba("vips.png")


def test_pngsuite():
    for path in files(SHARED / "formats/pngsuite", "*.png"):
        if path.name.startswith("x"):
            assert path.name in refused("compress", path, "-o", "out")
            continue
        pixels = decoded(path)
        # libvips passes over gamma, as the pair does, but scales 16 bits by truncating.
        assert_close(pixels, by_libvips(path), 1)


def test_exif_orientations():
    for path in files(SHARED / "formats/exif", "*.jpg"):
        run("quantize", path, "-fo", "out.png", "--effort", "fast")
        expected = rgba(ImageOps.exif_transpose(Image.open(path)))
        assert np.abs(rgba("out.png") - expected).mean() < 4, path


def test_mixed_formats():
    by_pillow = ("cymk.jpg", "alpha_gif_a.gif", "V5_24_Bit.bmp")
    for path in files(SHARED / "formats/mixed", "*.*"):
        if path.name in ("anim.webp", "ball.png", "mixed-disposal.gif"):
            assert "--frame" in refused("compress", path, "-o", "out")
            picture = Image.open(path)
            picture.seek(picture.n_frames - 1)
            assert np.abs(decoded(path, "--frame", picture.tell()) - rgba(picture)).mean() < 0.5
        elif path.name == "hpredict_cmyk.tiff":
            subprocess.run(["vips", "rawsave", path, "inks"], check=True)
            inks = np.fromfile("inks", np.uint8).reshape(32, 32, 5)
            expected = Image.fromarray(inks[..., :4], "CMYK").convert("RGB")
            assert_close(decoded(path), rgba(np.dstack([expected, inks[..., 4]])), 1)
        else:
            expected = rgba(path) if path.name in by_pillow else by_libvips(path)
            assert np.abs(decoded(path) - expected).mean() < 0.6, path


def test_cases_that_decode():
    assert decoded(CASES / "grey16.tif")[0, :, 0].tolist() == list(range(256))
    grey = np.array(Image.open(CASES / "grey-key.png"))
    assert np.array_equal(decoded(CASES / "grey-key.png")[..., 3] == 0, grey == 100)
    rotated = decoded(CASES / "rotated-alpha.png")
    assert rotated.shape == (40, 20, 4) and rotated[0, -1].tolist() == [255, 0, 0, 255]
    assert rotated[-1, 0, 3] == 128
    assert_close(decoded(CASES / "display-p3.png")[0, 0], np.array([216, 69, 50, 255]), 1)
    assert_close(decoded(CASES / "jpeg-inside.png"), rgba(CASES / "jpeg-inside.png"))
    for name, cause in [("truncated.jpg", "truncated)"), ("truncated.png", "truncated)"),
                        ("huge-header.png", "--max-pixels")]:
        assert cause in refused("compress", CASES / name, "-o", "out")


def test_cases_that_cluster():
    def quantized(name, *options):
        [record] = records("quantize", CASES / name, "-fo", "out.png", *options)
        return record["colors"], rgba("out.png")

    for method in ("kmeans", "meanshift"):
        for name, count in [("9-colours.png", 9), ("all-white.png", 1), ("one-pixel.png", 1),
                            ("all-transparent.png", 1)]:
            colours, pixels = quantized(name, "-k", 16, "--method", method)
            assert colours == count and np.array_equal(pixels, rgba(CASES / name))
    assert len(np.unique(quantized("257-colours.png")[1].reshape(-1, 4), axis=0)) == 256
    square = quantized("small-red-region.png", "-k", 16)[1][105, 305]
    assert_close(square, np.array([225, 20, 20, 255]), 10)
    alpha = rgba(CASES / "soft-icon.png")[..., 3]
    for colours in (2, 3, 16, 256):
        after = quantized("soft-icon.png", "-k", colours)[1][..., 3]
        assert np.array_equal(after[alpha % 255 == 0], alpha[alpha % 255 == 0])


def test_pairs():
    pairs = CASES / "pairs"
    for codebook in files(pairs, "codebook*"):
        for labels in files(pairs, "labels*"):
            if "too-short" in codebook.name:
                assert "label 15" in refused("reconstruct", codebook, labels, "-o", "short.png")
                continue
            run("reconstruct", codebook, labels, "-fo", "out.png")
            assert np.array_equal(cv2.imread("out.png"), cv2.imread(str(pairs / "expected.png")))


def test_pngsuite_is_repacked_without_loss():
    def in_16_bits(path):
        pixels = cv2.imread(str(path), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
        return pixels.astype(int) * (257 if pixels.dtype == np.uint8 else 1)

    for path in files(SHARED / "formats/pngsuite", "[!x]*.png"):
        run("quantize", path, "--lossless", "--effort", "max", "-fo", "out.png")
        assert np.array_equal(in_16_bits("out.png"), in_16_bits(path)), path
