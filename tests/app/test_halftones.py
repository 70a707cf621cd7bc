"""Dithers for given palettes."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import SAMPLE, photo, run, save, with_alpha

PATTERNS = ["bayer2", "bayer4", "bayer8", "blue-noise"]


def halftone(pixels, *options, palette="bw"):
    run("quantize", save("in.png", pixels), "-fo", "out.png", "--palette", palette, *options)
    return np.array(Image.open("out.png").convert("L"), float)


def flat(level, side=128):
    return np.full((side, side), level, np.uint8)


def blurred_error(result, original):
    return np.sqrt(np.mean(cv2.GaussianBlur(result - original, (0, 0), 1.5) ** 2))


@pytest.mark.parametrize("dither, side", zip(PATTERNS, (2, 4, 8, 64)))
def test_a_pattern_has_its_tone_and_its_period(dither, side):
    for level in (64, 191):
        dots = halftone(flat(level), "--dither", dither)
        assert dots.mean() == pytest.approx(level, abs=1)
        assert np.array_equal(dots, np.roll(dots, (side, side), (0, 1)))


def test_bayers_dots_come_in_their_order():
    assert np.argwhere(halftone(flat(32, 4), "--dither", "bayer4")).tolist() == [[1, 2], [3, 0]]


@pytest.mark.parametrize("level", [16, 128, 224])
def test_blue_noise_has_neither_clumps_nor_a_pattern(level):
    dots = halftone(flat(level, 64), "--dither", "blue-noise")
    shuffled = np.random.default_rng(0).permutation(dots.ravel()).reshape(dots.shape)
    assert blurred_error(dots, level) < blurred_error(shuffled, level) / 2
    power = abs(np.fft.fft2(dots - dots.mean())) ** 2
    assert power.max() < 0.02 * power.sum()


@pytest.mark.parametrize("width", [1, 5, 70])
def test_atkinson_against_a_plain_loop(width):
    grey = np.random.default_rng(1).integers(0, 256, (37, width), np.uint8)
    wanted = np.pad(grey.astype(float), 2)
    for y, x in np.ndindex(grey.shape):
        value = wanted[y + 2, x + 2]
        wanted[y + 2, x + 2] = dot = 255 * (value > 127.5)
        for dy, dx in ((0, 1), (0, 2), (1, -1), (1, 0), (1, 1), (2, 0)):
            wanted[y + 2 + dy, x + 2 + dx] += (value - dot) / 8
    assert np.array_equal(halftone(grey, "--dither", "atkinson"), wanted[2:-2, 2:-2])


@pytest.mark.parametrize("dither", PATTERNS[2:])
def test_a_pattern_stays_put_in_an_animation(dither):
    frames = [flat(100, 96) for _ in range(3)]
    for number, frame in enumerate(frames):
        frame[21 + 9 * number:40 + 9 * number, 13 + 7 * number:50] = 200
        save(f"frames/{number}.png", frame)
    run("animate", "frames", "-o", "out.gif", "--palette", "bw", "--dither", dither)
    for shown, frame in zip(ImageSequence.Iterator(Image.open("out.gif")), frames, strict=True):
        assert np.array_equal(shown.convert("L"), halftone(frame, "--dither", dither))


@pytest.mark.parametrize("palette, levels, share", [("bw", 2, 0.82), ("gray4", 4, 0.7)])
def test_the_direct_search_beats_floyd_steinberg(palette, levels, share):
    picture = Image.open(SAMPLE).convert("L").crop((100, 50, 400, 250))
    table = Image.new("P", (1, 1))
    table.putpalette(np.repeat(np.arange(levels) * 255 // (levels - 1), 3).tolist())
    grey = np.array(picture)
    peer = blurred_error(np.array(picture.convert("RGB").quantize(palette=table).convert("L"),
                                  float), grey)
    searched = halftone(grey, "--effort", "max", palette=palette)
    assert blurred_error(searched, grey) < share * peer
    assert np.array_equal(searched,
                          halftone(grey, "--effort", "max", "--threads", 1, palette=palette))


@pytest.mark.parametrize("level", [5, 250])
def test_the_direct_search_keeps_faint_tones(level):
    assert halftone(flat(level, 256), "--effort", "max").mean() == pytest.approx(level, abs=1)


@pytest.mark.parametrize("options", [("--effort", "max"), ("--dither", "atkinson")])
def test_halftones_keep_the_outline(options):
    pixels = with_alpha(photo())
    halftone(pixels, *options)
    assert np.array_equal(np.array(Image.open("out.png").convert("RGBA"))[..., 3] > 0,
                          pixels[..., 3] >= 128)


@pytest.mark.parametrize("options", [(), ("--effort", "max"), ("--dither", "bayer8")])
@pytest.mark.parametrize("gamma, share", [(1, 0.5), (2.2, 0.22)])
def test_dot_gamma_sets_the_share_of_white(gamma, share, options):
    dots = halftone(flat(128), "--dot-gamma", gamma, *options)
    assert dots.mean() / 255 == pytest.approx(share, abs=0.012)


def test_dot_gamma_leaves_the_palettes_own_levels():
    steps = np.tile(np.arange(16, dtype=np.uint8) * 17, (16, 1))
    assert np.array_equal(halftone(steps, "--dot-gamma", 2.2, palette="gray16"), steps)


def test_diffusion_has_no_seams():
    grey = np.random.default_rng(3).integers(60, 70, (400, 2000), np.uint8)
    rows = (cv2.GaussianBlur(halftone(grey) - grey, (0, 0), 1.5) ** 2).mean(1)[16:-8]
    assert rows.max() < 1.4 * np.median(rows)


@pytest.mark.parametrize("effort", ["normal", "max"])
def test_error_does_not_cross_paper_that_is_whiter_than_the_inks(effort):
    pixels = np.repeat(np.uint8([128] * 20 + [255] * 60 + [0] * 20), 200).reshape(100, 200)
    run("quantize", save("in.png", pixels), "-o", "out.png", "--effort", effort, "--palette",
        "#191e21,#e8e8e8,#efde44,#b21318,#2157ba,#125f20")
    labels = np.array(Image.open("out.png"))
    assert (labels[20:80] == 1).all() and (labels[80:] == 0).all()
