"""Cropping, rotating, resampling, retiming and mattes."""

from pathlib import Path

import clips
import numpy as np
import pytest
from clips import FORMATS, in_pillow, write_apng
from support import assert_close, decoded, photo, records, refused, rgba, run, save


def make_steps(count=6):
    return [np.full((8, 8, 3), 40 * index, np.uint8) for index in range(count)]


def play_steps(*options, extension="gif"):
    """Each frame's index in the input, and its milliseconds."""
    run("animate", write_apng("in.png", make_steps(), 100), "-fo", f"out.{extension}", *options)
    frames, delays = in_pillow(f"out.{extension}")
    return [frame[0, 0, 0] // 40 for frame in frames], delays


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_the_upright_picture_is_cropped_then_rotated_then_resized(degrees):
    orientation = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0"
    save("a.png", np.rot90(photo()), exif=orientation)
    expected = np.rot90(photo()[3:13, 5:25], -degrees // 90).repeat(3, 0).repeat(3, 1)
    assert_close(decoded("a.png", "--crop", "20x10+5+3", "--rotate", degrees, "--width",
                         expected.shape[1], "--resample", "nearest"), rgba(expected))


@pytest.mark.parametrize("command", ["animate", "quantize"])
def test_every_frame_is_cropped_once(command):
    frames = clips.posterised(clips.ball())
    run(command, write_apng("in.png", frames), "-o", "out.png", "--crop", "80x30+2+10", "--rotate",
        90)
    assert_close(np.array(in_pillow("out.png")[0]),
                 np.array([rgba(np.rot90(frame[10:40, 2:82], -1)) for frame in frames]))


def test_a_crop_outside_the_picture_gives_both_sizes():
    line = refused("quantize", save("a.png"), "-o", "b.png", "--crop", "40x30+10+0")
    assert "a.png" in line and "40x30+10+0" in line and "48 x 32" in line
    assert "--crop" in refused("quantize", "a.png", "-o", "b.png", "--crop", "40", status=2)


def test_only_nearest_enlarges():
    [record] = records("quantize", save("a.png"), "-o", "b.png", "--width", 96)
    assert record["width"] == 48 and "--resample" in record["notes"][0]


def test_nearest_adds_no_colour():
    frames = clips.posterised(clips.pan())
    run("animate", write_apng("in.png", frames), "-o", "out.gif", "--width", 32, "--resample",
        "nearest")
    colours = {tuple(pixel) for pixel in np.array(in_pillow("out.gif")[0]).reshape(-1, 4)}
    assert colours <= {(*pixel, 255) for pixel in np.array(frames).reshape(-1, 3)}


def test_speed_applies_after_the_trim():
    assert play_steps("--speed", 2) == ([0, 1, 2, 3, 4, 5], [50] * 6)
    assert play_steps("--speed", 0.5, "--start", 0.1, "--duration", 0.2) == ([1, 2], [200] * 2)
    assert play_steps("--speed", 2, "--fps", 10)[1] == [100] * 3


@pytest.mark.parametrize("extension", FORMATS)
def test_bounce_repeats_no_end_frame_and_hold_applies_last(extension):
    assert play_steps("--bounce", "--speed", 2, "--hold", 1, extension=extension) == (
        [0, 1, 2, 3, 4, 5, 4, 3, 2, 1], [50] * 9 + [1050])


def test_bounce_returns_the_same_pictures():
    frames = clips.posterised(clips.sticker(soft=False))
    run("animate", write_apng("in.png", frames), "-o", "out.gif", "--bounce")
    assert_close(np.array(in_pillow("out.gif")[0]),
                 np.array([rgba(frame) for frame in frames + frames[-2:0:-1]]))


def test_a_long_hold_stores_the_picture_once():
    write_apng("in.png", clips.pan(2))
    run("animate", "in.png", "-o", "short.png")
    run("animate", "in.png", "-o", "long.png", "--hold", 1000)
    frames, delays = in_pillow("long.png")
    assert sum(delays) == 1_000_100
    assert_close(frames[-1], in_pillow("short.png")[0][-1])
    assert Path("long.png").stat().st_size < Path("short.png").stat().st_size + 100 * len(frames)


@pytest.mark.parametrize("command", ["animate", "quantize"])
@pytest.mark.parametrize("options", ["-o out.gif", "-o out.png --alpha binary"])
def test_a_background_is_a_matte_for_binary_alpha(command, options):
    pixels = np.zeros((8, 8, 4), np.uint8)
    pixels[:, 2], pixels[:, 5] = (255, 0, 0, 51), (255, 0, 0, 255)
    source = write_apng("in.png", [pixels, pixels[:, ::-1]]) if command == "animate" else save(
        "in.png", pixels)
    run(command, source, *options.split(), "--background", "#0000ff")
    row = in_pillow(options.split()[1])[0][0][0]
    assert row[[0, 2, 5]].tolist() == [[0, 0, 0, 0], [51, 0, 204, 255], [255, 0, 0, 255]]
