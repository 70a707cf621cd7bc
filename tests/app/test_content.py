"""What a file holds survives, and no loss is called exact."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import (ROOT, add_chunk, assert_close, chunk, chunks, photo, records, refused, rgba,
                     run, save, vips, with_alpha)


def p3_profile():
    vips("icc_transform", save("source.png"), "p3.png", "p3", "--input-profile", "srgb")
    return Image.open("p3.png").info["icc_profile"]


def logo():
    """In Display P3, two reds that sRGB would make one."""
    pixels = np.full((40, 40, 3), (255, 0, 0), np.uint8)
    pixels[10:30, 10:30] = (241, 0, 0)
    return pixels


@pytest.mark.parametrize("options", [[], ["--quality", 80], ["--metadata", "keep"]])
@pytest.mark.parametrize("target", ["b.png", "b.webp"])
def test_a_wide_gamut_is_kept_where_srgb_would_clip(target, options):
    save("a.png", logo(), icc_profile=p3_profile())
    [told] = records("quantize", "a.png", "-o", target, *options)
    assert_close(rgba(target), rgba(logo()))
    assert Image.open(target).info["icc_profile"] == p3_profile() and told["exact"]
    run("quantize", "p3.png", "-fo", target, *options)
    assert not Image.open(target).info.get("icc_profile")


def test_code_points_become_a_profile_and_scores_are_in_that_gamut():
    vivid = np.array(Image.fromarray(photo(120, 80)).convert("HSV").point(
        [*range(256), *[min(2 * s, 255) for s in range(256)], *range(256)]).convert("RGB"))
    add_chunk(save("a.png", vivid), chunk(b"cICP", bytes([9, 13, 0, 1])))
    [told] = records("quantize", "a.png", "-o", "b.png", "--quality", 70)
    assert told["quality"] == pytest.approx(records("compare", "a.png", "b.png")[0]["quality"])
    assert told["quality"] < records("compare", save("c.png", vivid),
                                     save("d.png", rgba("b.png").astype(np.uint8)))[0]["quality"]
    assert Image.open("b.png").info["icc_profile"][24:30] == b"\x07\xd0\0\1\0\1"


def test_deep_linear_light_keeps_its_gamut_and_its_shadows():
    light = np.zeros((64, 64, 3), np.uint16)
    light[:32, :, 2], light[32:] = 65535, np.arange(64)[:, None] ** 2 * 2
    cv2.imwrite("a.png", light)
    add_chunk("a.png", chunk(b"cICP", bytes([9, 8, 0, 1])))
    run("quantize", "a.png", "-o", "b.png")
    assert rgba("b.png")[0, 0].tolist() == [255, 0, 0, 255]
    assert len(np.unique(rgba("b.png")[40, :, 1])) > 55


@pytest.mark.parametrize("arguments", [["compress"], ["quantize", "-o", "b.gif"]])
def test_clipping_is_noted_and_counted(arguments):
    [told] = records(*arguments, save("a.png", logo(), icc_profile=p3_profile()))
    assert told["lost"] == ["gamut"] and told["psnr"] < 30 and not told["exact"]
    assert told["notes"][0].startswith("100% of its pixels lie outside sRGB")
    clipped = save("c.png", np.full((40, 40, 3), (255, 0, 0), np.uint8))
    assert records("compare", "a.png", clipped)[0]["delta_e"] > 5


def test_lost_depth_and_hidden_colour_are_not_exact():
    def told(name):
        assert b"exact" not in run("quantize", name, "-fo", "b.png").stdout
        return records("quantize", name, "-fo", "b.png")[0]

    cv2.imwrite("deep.png", np.arange(65536, dtype=np.uint16).reshape(256, 256))
    assert told("deep.png")["lost"] == ["depth"]
    assert told("deep.png")["psnr"] == pytest.approx(10 * np.log10(255**2 * 12), abs=0.05)
    assert records("compare", "deep.png", "b.png")[0]["lost"] == ["depth"]
    tifffile.imwrite("band.tif", with_alpha(photo(8, 8)), extrasamples=["unspecified"])
    assert told("band.tif")["lost"] == ["band"]
    cv2.imwrite("even.png", np.arange(256, dtype=np.uint16)[None] * 257)
    assert records("quantize", "even.png", "-fo", "b.png")[0]["exact"]


@pytest.mark.parametrize("values, cause", [
    (np.array([[0, 1, 2, 3, 65535]], np.uint16), "5 distinct values would become 2"),
    (np.arange(4096, dtype=np.uint16).reshape(64, 64), "span 0 to 4095"),
    (np.array([[0, 0, 0, 0, 0.5, 80, 255]], np.float32), "outside 0 to 1"),
])
def test_what_8_bits_would_destroy_is_refused(values, cause):
    cv2.imwrite("a.tif", values)
    assert cause in refused("quantize", "a.tif", "-o", "b.png")


@pytest.mark.parametrize("options", ["", "--quality 20", "--quality 80", "-k 3", "--max-bytes 900",
                                     "--effort max -k 8", "--dither ordered", "--method meanshift"])
def test_a_nine_patch_keeps_its_border(options):
    pixels = np.zeros((50, 80, 4), np.uint8)
    pixels[1:-1, 1:-1] = np.dstack([photo(78, 48) // 8, np.full((48, 78), 255, np.uint8)])
    pixels[0, 30:40, 3] = pixels[20:22, 0, 3] = pixels[-1, 5:70, 3] = pixels[9, -1, 3] = 255
    run("quantize", save("a.9.png", pixels), "-o", "b.png", *options.split())
    result = rgba("b.png")
    result[1:-1, 1:-1] = pixels[1:-1, 1:-1]
    assert_close(result, rgba(pixels))


@pytest.mark.parametrize("target", ["b.png", "b.gif", "b.webp"])
def test_a_key_colour_stays_and_keep_sets_one(target):
    def hidden(*options):
        [told] = records("quantize", save("a.png", pixels), "-fo", target, *options)
        return np.array(Image.open(target).convert("RGBA"))[0, 0].tolist(), told.get("lost")

    pixels = with_alpha(photo())
    assert hidden() == ([0, 0, 0, 0], ["hidden_color"])
    assert hidden("--keep", "#00ff0000")[0] == [0, 255, 0, 0]
    pixels[pixels[..., 3] == 0] = (255, 0, 255, 0)
    assert hidden() == hidden("--quality", 60) == ([255, 0, 255, 0], None)


def test_an_indexed_input_that_fits_keeps_its_table_and_indices():
    picture = Image.fromarray(photo()[..., 0] // 16)
    picture.putpalette(photo(16, 1)[0, ::-1].repeat(2, axis=0).tobytes())
    picture.save("a.png", transparency=3)
    for options in ([], ["-k", 32], ["--effort", "max"], ["--max-bytes", "5k"]):
        run("quantize", "a.png", "-fo", "b.png", *options)
        assert chunks("b.png")[1:3] == chunks("a.png")[1:3]
        assert np.array_equal(Image.open("b.png"), picture)
    run("quantize", "a.png", "-o", "b.gif")
    assert np.array_equal(Image.open("b.gif"), picture)
    assert records("quantize", "a.png", "-fo", "b.png", "-k", 31)[0]["colors"] <= 9


@pytest.mark.parametrize("command", [("quantize", "tall.png"), ("animate", "tall.png", "b.png")])
def test_a_picture_too_tall_for_webp_is_refused(command):
    picture = np.array(Image.open(ROOT / "samples/astronaut.png").convert("RGB"))
    tall = np.tile(picture[:, 150:350], (33, 1, 1))
    save("tall.png", tall, compress_level=1)
    save("b.png", tall[::-1], compress_level=1)
    assert "at most 16383" in refused(*command, "-o", "out.webp")
    assert not Path("out.webp").exists()
