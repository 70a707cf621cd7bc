"""Faults that a score misses, on pictures of each kind."""

import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import ROOT, records

sys.path.append(str(ROOT / "bench"))
import looks  # noqa: E402

SOURCE, RESULT = Path("in.png"), Path("out.png")
LIMITS = [([], 1.5), (["--quality", 80], 2.5), (["--quality", 70], 3.5)]


def quantized(pixels, *options, output=RESULT):
    cv2.imwrite(str(SOURCE), np.round(pixels).astype(np.uint8))
    record = records("quantize", SOURCE, "-fo", output, *options)[0]
    return cv2.imread(str(output), cv2.IMREAD_UNCHANGED).astype(float), record


def photograph(height, width):
    return cv2.imread(str(ROOT / "samples/astronaut.png"))[30:30 + height, 130:130 + width]


def window():
    """A grey window with a photograph in it, and its shadow in alpha."""
    inside = np.zeros((440, 400))
    inside[40:360, 70:330] = 1
    pixels = np.zeros((*inside.shape, 4))
    pixels[..., 3] = 140 * cv2.GaussianBlur(np.roll(inside, 14, 0), (0, 0), 18)
    pixels[inside > 0] = (48, 48, 48, 255)
    pixels[160:350, 80:260, :3] = photograph(190, 180)
    return pixels


@pytest.mark.parametrize("options, limit", LIMITS)
def test_gradients_have_no_bands(options, limit):
    y, x = np.mgrid[:300, :500]
    away = np.hypot(x - 150, y - 100)[..., None] / 400
    quantized((1 - away) * [230, 200, 250] + away * [90, 20, 30], *options)
    assert looks.step(SOURCE, RESULT) <= limit


@pytest.mark.parametrize("options, limit", LIMITS)
def test_fades_beside_a_photograph_have_no_bands(options, limit):
    pixels = np.full((200, 600, 4), (30, 140, 60, 255), float)
    pixels[:, :200, :3] = photograph(200, 200)
    pixels[:, 200:, 3] = np.linspace(255, 0, 400)
    quantized(pixels, *options)
    assert looks.step(SOURCE, RESULT, np.s_[:, 215:]) <= limit


@pytest.mark.parametrize("options, limit", LIMITS)
def test_a_shadow_is_smooth_and_grey_and_its_window_exact(options, limit):
    result, _ = quantized(window(), *options)
    assert looks.step(SOURCE, RESULT, np.s_[366:]) <= limit
    assert (result[40:150, 70:330] == (48, 48, 48, 255)).all()
    assert np.ptp(looks.over(RESULT, 255)[366:], axis=2).max() <= 1


def test_strips_leave_no_seam_in_a_shadow():
    quantized(window(), "--quality", 60)
    beside = looks.over(RESULT, 255)[..., 0][:, 332:]
    changes = np.abs(np.diff(beside, axis=0)).mean(axis=1)
    assert changes[[127, 255]].max() <= np.percentile(changes[100:300], 90) + 0.1


def test_outlines_do_not_fray():
    y, x = np.mgrid[:256, :256]
    radius = np.hypot(x - 128, y - 128)
    cover = np.clip(100.5 - radius, 0, 1)[..., None]
    disc = cover * (x + y)[..., None] / 512 * [160, 110, 90] + (1 - cover) * 255
    quantized(np.hstack([disc, photograph(256, 256)]), "--quality", 70)
    error = (looks.luma(RESULT) - looks.luma(SOURCE))[:, :256]
    assert np.sqrt((error[abs(radius - 100) < 1.5] ** 2).mean()) <= 4.5


def test_a_higher_quality_never_gives_a_worse_picture():
    y, x = np.mgrid[:256, :384]
    ramps = np.dstack([x * 0 + 128, y, x * 2 / 3])
    scores = [quantized(ramps, "--quality", q)[1]["quality"] for q in (60, 70, 75, 85, 95)]
    assert all(later >= earlier - 0.3 for earlier, later in zip(scores, scores[1:]))


def test_a_few_undithered_colours_keep_a_hue():
    pixels = cv2.cvtColor(cv2.cvtColor(photograph(200, 300), cv2.COLOR_BGR2GRAY),
                          cv2.COLOR_GRAY2BGR).astype(float)
    pixels[20:60, 20:80] = np.linspace(0.6, 1, 60)[:, None] * [90, 190, 190]
    result, _ = quantized(pixels, "-k", 4, "--dither", "none")
    assert (result[20:60, 20:80] @ [-1, 0, 1]).mean() > 60


def test_webp_is_well_below_png_at_the_same_score():
    sizes = [quantized(photograph(300, 380), "--quality", 75, output=name)[1]["bytes_out"]
             for name in ("out.webp", "out.png")]
    assert sizes[0] < 0.85 * sizes[1]


def test_webp_is_well_below_png_by_default():
    webp, png = (quantized(photograph(400, 300), output=Path(name)) for name in ("a.webp", "a.png"))
    assert np.array_equal(webp[0], png[0])
    assert webp[1]["bytes_out"] < 0.9 * png[1]["bytes_out"]
