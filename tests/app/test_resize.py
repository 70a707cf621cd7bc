import cv2
import numpy as np
import pytest
from support import QUANTIZE, assert_close, decoded, photo, ramp, records, refused, rgba, run, save


@pytest.mark.parametrize("options, size", [
    ("--width 24", (24, 16)), ("--height 8", (12, 8)), ("--width 24 --height 8", (12, 8)),
    ("--width 500", (48, 32)), ("--width 1", (1, 1)), ("--width 10 --height 20 --cover", (10, 20)),
    ("--width 100 --height 20 --cover", (100, 20))])
def test_sizes(options, size):
    [made] = records("quantize", save("a.png"), "-o", "b.png", *options.split())
    assert (made["width"], made["height"]) == size == rgba("b.png").shape[1::-1]


def test_areas_are_averaged_and_the_centre_is_kept():
    expected = cv2.resize(photo()[:, 8:40], (10, 10), interpolation=cv2.INTER_AREA)
    assert_close(decoded(save("a.png"), "--width", 10, "--height", 10, "--cover"), rgba(expected))


def test_hidden_colours_leave_no_fringe():
    pixels = np.full((40, 40, 4), (0, 255, 0, 0), np.uint8)
    pixels[5:33, 7:31] = (200, 0, 0, 255)
    small = decoded(save("a.png", pixels), "--width", 13)
    assert len(np.unique(small[..., 3])) > 3
    assert np.abs(small[small[..., 3] > 0][:, :3] - (200, 0, 0)).max() <= 1


def test_no_original_stands_in_for_a_resized_picture():
    save("in/a.png", ramp(), optimize=True)
    run("batch", "in", "-o", "out", *QUANTIZE, "--width", 63)
    assert rgba("out/a.png").shape[:2] == (63, 63)
    assert "--width" in refused("quantize", "in/a.png", "--in-place", "--width", 9, status=2)
    assert "--height" in refused("quantize", "in/a.png", "-o", "b.png", "--cover", status=2)
