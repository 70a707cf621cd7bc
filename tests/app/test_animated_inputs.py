"""Animations in `quantize`, `batch` and `compare`, and in place."""

from pathlib import Path

import clips
import numpy as np
import pytest
from clips import FORMATS, animation, in_pillow
from PIL import Image
from support import (QUANTIZE, add_chunk, assert_close, chunk, records, refused, run, statuses,
                     tree)

DELAYS = [40, 70, 20, 1000, 50, 30]


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_few_colours_come_back_exact_with_their_timing(source, target):
    path = animation(f"a.{source}", clips.posterised(clips.pan(6)), duration=DELAYS, loop=2)
    [made] = records("quantize", path, "-o", f"b.{target}")
    assert made["exact"] and (source != target or made["bytes_out"] <= made["bytes_in"])
    before, after = clips.in_chromium(path), clips.in_chromium(f"b.{target}")
    assert_close(np.array(before[0]), np.array(after[0]))
    assert before[1:] == after[1:] == (DELAYS, 3 if source == "gif" else 2)
    piped = run("quantize", "-", "-o", "-", "--format", target, input=Path(path).read_bytes())
    assert piped.stdout == Path(f"b.{target}").read_bytes()


def test_a_gif_with_a_table_per_frame_stays_exact_and_loses_its_comment():
    run("animate", clips.folder(clips.pan()), "-o", "a.gif", "--quality", 50)
    Path("a.gif").write_bytes(Path("a.gif").read_bytes()[:-1] + b"!\xfe\x06secret\0;")
    [made] = records("quantize", "a.gif", "-o", "b.gif")
    assert made["exact"] and made["bytes_out"] < made["bytes_in"] and made["frames"] == 8
    assert b"secret" not in Path("b.gif").read_bytes()
    assert_close(np.array(in_pillow("a.gif")[0]), np.array(in_pillow("b.gif")[0]))


@pytest.mark.parametrize("extension", FORMATS)
def test_a_frame_is_a_still_and_a_cut_is_an_error(extension):
    path = animation(f"a.{extension}", clips.pan())
    run("quantize", path, "-o", "b.gif", "--frame", 2)
    assert Image.open("b.gif").n_frames == 1
    Path(path).write_bytes(Path(path).read_bytes()[:-900])
    assert f"{path}: the file is cut off" in refused("quantize", path, "-o", "c.gif")


def test_batch_keeps_animations():
    for extension in FORMATS:
        animation(f"in/a.{extension}", clips.pan())
    options = ["in", "-o", "out", *QUANTIZE, "--format", "gif", "--shared-palette", "-k", 9]
    assert statuses(*options) == {"written": 3}
    shown = np.array([in_pillow(path)[0] for path in Path("out").glob("*.gif")])
    assert shown.shape[:2] == (3, 8) and len(np.unique(shown.reshape(-1, 4), axis=0)) == 9
    assert statuses(*options, "--resume") == {"skipped": 3}


def test_compare_needs_equal_lengths():
    first, second = animation("a.gif", clips.pan()), animation("b.gif", clips.pan()[:5])
    assert "0.40 s and 0.25 s" in refused("compare", first, second)


@pytest.mark.parametrize("options", ["", "--quality 75", "-k 16", "--max-bytes 30k",
                                     "--palette web", "--lossless"])
@pytest.mark.parametrize("extension", FORMATS)
def test_in_place_keeps_the_format_and_is_safe_to_repeat(extension, options):
    frames = clips.ball(6, 200, 150)[:3] + clips.pan(3, 200, 150)
    path = animation(f"in/a.{extension}", frames, duration=DELAYS, loop=2, comment=b"a note",
                     xmp=b"a note")
    if extension == "png":
        add_chunk(path, chunk(b"tEXt", b"Comment\0a note"))
    before, shown = Path(path).read_bytes(), in_pillow(path)
    run("batch", "in", *QUANTIZE, "--in-place", *options.split())
    after = Path(path).read_bytes()
    keeps_pixels = options in (["--lossless"] + ["", "--quality 75"] * (extension == "gif"))
    assert len(after) <= len(before) - (not keeps_pixels) and after[:3] == before[:3]
    assert b"a note" in after and in_pillow(path)[1] == DELAYS
    assert Image.open(path).info["loop"] == 2
    assert (np.array(in_pillow(path)[0]) == np.array(shown[0])).all() == keeps_pixels
    run("quantize", path, "--in-place", "--check", *options.split())


def test_in_place_leaves_what_it_could_not_keep():
    animation("in/poster.png", clips.pan(), default_image=True)
    animation("in/fast.png", clips.pan(), duration=5)
    tail = Path(animation("in/tail.webp", clips.pan()))
    tail.write_bytes(tail.read_bytes() + b"more")
    before = tree("in")
    assert statuses("in", *QUANTIZE, "--in-place") == {"unchanged": 3}
    assert "--fps" in refused("quantize", tail, "--in-place", "--fps", 5, status=2)
    assert tree("in") == before
