from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import assert_close, photo, records, refused, rgba, run, save, with_alpha


def codebook_of(palette):
    run("compress", "a.png", "-f", "--palette", palette)
    return np.load("a.codebook.npy")


@pytest.mark.parametrize("method", ["kmeans", "meanshift"])
def test_shares_count_visible_pixels_of_every_image(method):
    sprite = np.zeros((10, 10, 4), np.uint8)
    sprite[:3] = (255, 0, 0, 255)
    save("in/a.png", sprite)
    save("in/sub/b.png", np.full((1, 10, 3), (0, 0, 255), np.uint8))
    save("in/.cache/c.png")
    Path("in/notes.txt").write_text("hello")
    assert run("palette", "in", "--method", method).stdout == b"#ff0000  75.0%\n#0000ff  25.0%\n"
    [found] = records("palette", "in/sub/b.png", "in/a.png", "--method", method)
    assert [(c["rgb"], c["share"]) for c in found["colors"]] == [
        ([255, 0, 0], 0.75), ([0, 0, 255], 0.25)]


@pytest.mark.parametrize("alpha", [False, True])
def test_every_palette_file_reads_back_in_order(alpha):
    save("a.png", with_alpha(photo())[:, 10:] if alpha else photo())
    for extension in ("npy", "gpl", "hex", "json", "png", "css"):
        run("palette", "a.png", "-o", f"p.{extension}")
    expected = np.load("p.npy")
    assert expected.shape == (8, 4 if alpha else 3)
    for extension in ("npy", "gpl", "hex", "json", "png"):
        assert np.array_equal(codebook_of(f"p.{extension}"), expected)
    assert Path("p.css").read_text().count("--color-") == 8
    assert "CSS" in refused("compress", "a.png", "-f", "--palette", "p.css")


def test_built_in_palettes_and_images_as_palettes():
    save("a.png")
    assert codebook_of("gray4")[:, 0].tolist() == [0, 85, 170, 255]
    assert [len(codebook_of(name)) for name in ("bw", "gray16", "web")] == [2, 16, 216]
    strip = np.array([[[9, 0, 0], [1, 2, 3], [9, 0, 0]]], np.uint8)
    assert codebook_of(save("strip.png", strip)).tolist() == [[0, 0, 9], [3, 2, 1]]
    assert "at most 256" in refused("quantize", "a.png", "--palette", "a.png", "-o", "b.png",
                                    status=2)
    Path("bad.hex").write_text("000000\nfffffg\n")
    assert "bad.hex: line 2" in refused("quantize", "a.png", "--palette", "bad.hex", "-o", "b.png")


def test_a_given_palette_does_not_lose_transparency():
    save("a.png", with_alpha(photo()))
    assert "index 4" in run("quantize", "a.png", "--palette", "gray4", "-o", "b.png").stderr
    assert np.array_equal(rgba("b.png")[..., 3] > 0, rgba("a.png")[..., 3] > 127)
    assert Image.open("b.png").getpalette()[:12:3] == [0, 85, 170, 255]


def test_alpha_modes():
    pixels = with_alpha(photo(12, 8))
    save("a.png", pixels)
    run("quantize", "a.png", "--alpha", "flatten", "--background", "#0000ff", "-o", "flat.png")
    blue = Image.new("RGBA", (12, 8), (0, 0, 255, 255))
    assert_close(rgba("flat.png"), rgba(Image.alpha_composite(blue, Image.fromarray(pixels))), 1)
    assert run("quantize", "a.png", "--alpha", "binary", "-o", "hard.png").stderr == ""
    assert "GIF has no partial transparency" in run("quantize", "a.png", "-o", "a.gif").stderr
    assert_close(rgba("a.gif"), rgba("hard.png"))
    assert np.array_equal(rgba("a.gif")[..., 3], (pixels[..., 3] > 127) * 255)


def test_an_image_as_a_palette_obeys_frame_and_max_pixels():
    frames = [np.full((40, 40, 3), level, np.uint8) for level in (10, 200)]
    save("p.tif", frames[0], save_all=True, append_images=[Image.fromarray(frames[1])])
    arguments = ["quantize", save("a.png", photo(9, 9)), "-o", "b.png", "--palette", "p.tif"]
    assert "p.tif: 40 x 40 is over" in refused(*arguments, "--frame", 0, "--max-pixels", 99)
    run(*arguments, "--frame", 0)
    assert rgba("b.png")[0, 0, 0] == 10


def test_near_duplicates_are_listed_only_when_a_number_is_asked_for():
    pixels = np.full((60, 100, 3), 250) + np.random.default_rng(0).integers(-3, 4, (60, 100, 1))
    pixels[:, :30] -= (45, 220, 210)
    pixels[:, 30:60] -= (70, 228, 216)
    save("a.png", pixels.astype(np.uint8))
    [found] = records("palette", "a.png")
    assert [(c["rgb"][1] < 99, round(c["share"], 2)) for c in found["colors"]] == [
        (True, 0.6), (False, 0.4)]
    assert len(records("palette", "a.png", "-k", 8)[0]["colors"]) == 8


def test_shares_are_those_of_the_labels():
    run("compress", save("a.png", photo(640, 480)), "-k", 8)
    counts = np.bincount(np.array(Image.open("a.labels.png")).ravel())
    shares = [colour["share"] for colour in records("palette", "a.png", "-k", 8)[0]["colors"]]
    assert shares == pytest.approx(sorted(counts / counts.sum(), reverse=True))
