"""Animations under a limit on bytes, and what they leave on the canvas."""

import re
import subprocess
from pathlib import Path

import clips
import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import SHARED, needs_shared, photo, records, refused, rgba, run, save

MOTION = SHARED / "cases/motion"


def read_frames(path):
    return [rgba(frame) for frame in ImageSequence.Iterator(Image.open(path))]


def measure_residue(expected, path):
    error = (read_frames(path)[-1] - rgba(expected)).astype(np.float32)
    return np.abs(cv2.GaussianBlur(error, (0, 0), 2)).max()


def write_film():
    return clips.animation("a.png", clips.pan(24, 240, 160), duration=40)


def animate(source, *options, **settings):
    [made] = records("animate", source, "-fo", "b.gif", *options, **settings)
    return made


def test_a_tight_limit_lowers_the_rate_and_then_the_width():
    made = animate(write_film(), "--max-bytes", "50k")
    assert 45_000 < made["bytes_out"] <= 50_000 and made["duration"] == 0.96
    assert 8 <= made["chosen_fps"] < 9 and made["chosen_width"] == made["width"] < 240
    assert made["quality"] >= 65 and made["least_quality"] > made["quality"] - 12
    summary = run("animate", "a.png", "-fo", "b.gif", "--max-bytes", "50k").stdout.decode()
    assert f"chose --width {made['width']}" in summary and "chose --fps 8" in summary


def test_what_the_user_gives_stays():
    source = write_film()
    for options, chosen in ((["--fps", 25], {"chosen_width"}), (["--width", 240], {"chosen_fps"}),
                            (["--fps", 25, "--height", 160], set())):
        assert {key for key in animate(source, "--max-bytes", "120k", *options)
                if key.startswith("chosen")} == chosen
    assert animate(source, "--max-bytes", "1M").keys().isdisjoint({"chosen_fps", "chosen_width"})
    assert animate(save("one.png", photo(300, 200)), "--max-bytes", "5k")["width"] == 300


def test_stills_and_pipes_keep_their_length_at_a_lower_rate():
    stills = animate(clips.folder(clips.pan(20, 160, 120)), "--max-bytes", "40k")
    assert (stills["chosen_fps"], stills["duration"]) == (10, 1)
    stream = subprocess.check_output(["ffmpeg", "-v", "error", "-i", write_film(), "-pix_fmt",
                                      "yuv444p", "-f", "yuv4mpegpipe", "-"])
    piped = animate("-", "--max-bytes", "50k", input=stream)
    assert piped["chosen_fps"] < 9 and piped["duration"] == 0.96 and piped["quality"] >= 65


@pytest.mark.parametrize("options", [["--max-bytes", "1k"], ["--max-bytes", "12k", "--width", 240]])
def test_the_error_gives_a_value_that_fits(options):
    error = refused("animate", write_film(), "-o", "b.gif", *options)
    name, value = re.search(r"a\.png: no acceptable .*; (\S+) (\S+) would fit", error).groups()
    options[options.index(name) + 1] = value
    assert animate("a.png", *options)["quality"] > 30


@pytest.mark.parametrize("options, limit", [([], 8), (["--quality", 70], 12)])
def test_a_highlight_leaves_no_residue(options, limit):
    frames = [photo(160, 120) for _ in range(10)]
    for index, frame in enumerate(frames[:-1]):
        frame[30:70, 12 * index:12 * index + 40, 2] //= 2
    animate(clips.animation("a.png", frames), *options)
    assert measure_residue(frames[-1], "b.gif") <= limit


def test_a_pause_converges_to_the_source():
    page = np.full((400, 340, 3), 255, np.uint8)
    for line in range(20):
        colour = (10, 60, 220) if line % 7 == 3 else (20, 20, 20)
        cv2.putText(page, f"Line {line ** 5} of a page", (8, 20 * line + 14),
                    cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
    frames = [page[7 * index:7 * index + 160] for index in range(20)]
    source = clips.animation("a.png", frames, duration=[50] * 10 + [3000] + [50] * 9)
    limit = animate(source, "-k", 4, "--dither", "none")["bytes_out"] * 3 // 2
    animate(source, "--max-bytes", limit, "--fps", 20, "--width", 340)
    error = (read_frames("b.gif")[10] - rgba(frames[10])).astype(np.float32)
    assert np.abs(cv2.GaussianBlur(error, (0, 0), 2)).max() <= 16


def test_redrawing_does_not_blend_translucent_pixels_twice():
    random = np.random.default_rng(0)
    patches = np.kron(random.integers(5, 250, (6, 16, 3)), np.ones((8, 8, 1), int))
    patches += random.integers(-4, 5, patches.shape)
    frames = [np.full((96, 128, 4), (90, 90, 90, 255), np.uint8) for _ in range(10)]
    for index, frame in enumerate(frames):
        frame[48:, :, :3] = patches if index >= 2 else 90
        frame[48::4] = (200, 60, 120, 100)
        frame[4:14, 5 * index:5 * index + 10, :3] = random.integers(0, 255, (10, 10, 3))
    run("animate", clips.folder(frames), "-o", "b.webp", "-k", 16)
    assert np.abs(read_frames("b.webp")[-1][..., 3] - frames[-1][..., 3]).max() <= 8


def test_the_choice_does_not_depend_on_the_thread_count():
    subprocess.run(["ffmpeg", "-v", "error", "-i", write_film(), "-vf", "loop=2:24", "-pix_fmt",
                    "yuv420p", "a.mp4"], check=True)
    files = set()
    for threads in (1, 2, 4):
        animate("a.mp4", "--max-bytes", "60k", "--threads", threads)
        files.add(Path("b.gif").read_bytes())
    assert len(files) == 1


def test_a_duration_ends_a_stream_that_stands_still():
    with subprocess.Popen(["ffmpeg", "-v", "quiet", "-f", "lavfi", "-i", "color=red:s=64x48:r=10",
                           "-f", "yuv4mpegpipe", "-"], stdout=subprocess.PIPE) as ffmpeg:
        made = animate("-", "--duration", 1, "--max-bytes", "8k", stdin=ffmpeg.stdout, timeout=60)
        ffmpeg.kill()
    assert made["duration"] == 1


def test_a_downscaled_gif_is_no_larger():
    animate(clips.animation("a.png", clips.pan(10, 160, 120)), "--quality", 40)
    run("quantize", "b.gif", "-o", "c.gif", "--width", 150)
    assert Path("c.gif").stat().st_size <= Path("b.gif").stat().st_size


def test_the_worst_frame_is_the_one_that_compare_finds():
    frames = clips.posterised(clips.ball(6, 120, 90))
    frames[4] = np.random.default_rng(0).integers(0, 256, frames[4].shape, np.uint8)
    made = animate(clips.animation("a.png", frames), "--min-quality", 0)
    [compared] = records("compare", "a.png", "b.gif")
    for result in (made, compared):
        assert (result["worst_frame"], result["worst_time"]) == (4, 0.2)


@needs_shared
@pytest.mark.parametrize("name", ["highlight", "dark-fade", "tiny"])
def test_the_shared_residues(name):
    for options, limit in (([], 8), (["--quality", 70], 12)):
        animate(MOTION / f"{name}.png", *options)
        assert measure_residue(read_frames(MOTION / f"{name}.png")[-1].astype(np.uint8),
                               "b.gif") <= limit
