"""GIF, APNG and WebP files that browsers play, though they bend the rules."""

import struct
from pathlib import Path

import clips
import numpy as np
import pytest
from clips import animation, in_chromium, in_ffmpeg, in_pillow, write_apng
from PIL import Image
from support import add_chunk, assert_close, chunk, refused, rgba, run, unsanitized

FRAMES = clips.posterised(clips.ball(4))


def assert_frames(path, expected=FRAMES):
    run("animate", path, "-fo", "out.png")
    assert_close(np.array(in_pillow("out.png")[0]), np.array([rgba(frame) for frame in expected]))


def write_dots(path, size, dots, disposal=1, between=b""):
    """A black GIF in which each further frame is one white pixel."""
    Image.new("P", size).save("black.gif", palette=bytes([0, 0, 0, 255, 255, 255]), optimize=False)
    data = b"GIF89a" + Path("black.gif").read_bytes()[6:-1]
    for x, y in dots:
        control = b"\x21\xf9\x04" + struct.pack("<BHBB", disposal << 2, 5, 0, 0)
        data += between + control + b"," + struct.pack("<4HB", x, y, 1, 1, 0x80)
        data += bytes([0, 0, 0, 255, 255, 255]) + b"\x02\x02\x4c\x01\0"
    Path(path).write_bytes(data + b";")
    return path


def count_white(path):
    run("animate", path, "-fo", "out.png")
    return [(frame[..., 0] == 255).sum() for frame in in_pillow("out.png")[0]]


@unsanitized
def test_gif_disposal_4_restores_the_previous_picture():
    write_dots("a.gif", (8, 8), [(1, 1), (3, 3), (5, 5)], disposal=4)
    assert count_white("a.gif") == [0, 1, 1, 1]
    assert_close(np.array(in_pillow("out.png")[0]), np.array(in_chromium("a.gif")[0]))


def test_a_zero_byte_between_gif_blocks():
    assert count_white(write_dots("a.gif", (8, 8), [(1, 1), (3, 3)], between=b"\0")) == [0, 1, 2]


@pytest.mark.parametrize("disposal, expected", [(1, range(21)), (3, [0] + [1] * 20)])
def test_small_changes_to_a_large_canvas(disposal, expected):
    dots = [(index * 37 % 400, index * 91 % 300) for index in range(20)]
    assert count_white(write_dots("a.gif", (400, 300), dots, disposal)) == list(expected)


def test_an_apng_without_an_end_chunk():
    data = Path(write_apng("a.png", FRAMES)).read_bytes()
    Path("a.png").write_bytes(data[:-12])
    assert_frames("a.png")
    Path("a.png").write_bytes(data[:data.rindex(b"fcTL") - 4])
    assert "cut off" in refused("animate", "a.png", "-o", "out.gif")


def test_a_bad_checksum_in_an_apng_text_chunk():
    add_chunk(write_apng("a.png", FRAMES), chunk(b"tEXt", b"Title\0ball")[:-4] + bytes(4))
    assert_frames("a.png")


def test_a_bad_checksum_in_the_animation_chunk_makes_no_still():
    data = bytearray(Path(write_apng("a.png", FRAMES)).read_bytes())
    data[data.index(b"acTL") + 12] ^= 1
    Path("a.png").write_bytes(data)
    assert "a.png" in refused("quantize", "a.png", "-o", "out.png")


def test_an_animated_webp_is_made_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert_frames(animation("a.webp", FRAMES, exif=exif), [np.rot90(frame, -1) for frame in FRAMES])


@pytest.mark.parametrize("extension", clips.FORMATS)
def test_frames_of_10_ms_play_for_100(extension):
    run("animate", animation(f"a.{extension}", FRAMES, duration=10), "-o", "out.gif")
    assert in_pillow("out.gif")[1] == [100] * 4


@pytest.mark.parametrize("colors", [2, 4, 16])
def test_ffmpeg_draws_apngs_of_few_colours(colors):
    run("animate", write_apng("a.png", FRAMES), "-o", "out.png", "-k", colors)
    assert_close(np.array(in_ffmpeg("out.png")), np.array(in_pillow("out.png")[0]))
