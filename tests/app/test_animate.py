"""What `animate` writes."""

import os
import pty
import signal
import subprocess
from pathlib import Path

import clips
import numpy as np
import pytest
from clips import FORMATS, folder, in_pillow, over_grey
from support import (PALETTIZE, assert_close, photo, records, refused, rgba, run, save, tree,
                     unsanitized)

CLIPS = {"ball": clips.ball, "pan": clips.pan, "soft": clips.sticker,
         "hard": lambda: clips.sticker(soft=False),
         "few": lambda: clips.posterised(clips.sticker(soft=False)),
         "opens": lambda: [np.dstack([photo(80, 48), np.full((48, 80), 255, np.uint8)]),
                           *clips.sticker(soft=False)]}


def animate(frames, path="out.gif", *options):
    [record] = records("animate", folder(frames), "-fo", path, *options)
    return record, in_pillow(path)[0]


@pytest.mark.parametrize("name", CLIPS)
@pytest.mark.parametrize("extension", FORMATS)
def test_every_decoder_shows_the_intended_frames(extension, name):
    frames, path = CLIPS[name](), f"out.{extension}"
    record, shown = animate(frames, path, "--loop", 3)
    assert record["exact"] == (name == "few") and len(shown) == len(frames)
    for frame, result in zip(map(rgba, frames), shown):
        if extension == "gif":
            frame[..., 3] = (frame[..., 3] > 127) * 255
        hard = frame[..., 3] % 255 == 0
        assert (frame[..., 3] == result[..., 3])[hard].all()
        assert np.abs(over_grey(frame) - over_grey(result)).mean() <= (0 if name == "few" else 7)

    in_browser, delays, plays = clips.in_chromium(path)
    assert (delays, plays) == ([50] * len(frames), 3)
    # A canvas premultiplies, and FFmpeg reads no animated WebP.
    assert_close(over_grey(np.array(in_browser)), over_grey(np.array(shown)), 1)
    if extension != "webp":
        assert_close(np.array(clips.in_ffmpeg(path)), np.array(shown))
    assert records("compare", path, path)[0]["frames"] == len(frames)


@pytest.mark.parametrize("options", ["", "--quality 60", "--dither none", "--dither ordered -k 8",
                                     "--palette web", "--bits 444", "--effort max"])
@pytest.mark.parametrize("extension", FORMATS)
def test_still_areas_never_change(extension, options):
    shown = np.array(animate(clips.ball(), f"out.{extension}", *options.split())[1])
    assert len(shown) == 8
    assert (shown[:, :20] == shown[0, :20]).all() and (shown[:, 32:] == shown[0, 32:]).all()


@pytest.mark.parametrize("extension", FORMATS)
def test_a_still_part_of_a_sticker_never_changes(extension):
    shown = np.array(animate(clips.sticker(), f"out.{extension}")[1])
    assert (shown[:, :16] == shown[0, :16]).all()


@pytest.mark.parametrize("extension", FORMATS)
def test_a_faint_thing_leaves_no_trail_and_text_stays_exact(extension):
    frames = [np.full((96, 160, 3), 200, np.uint8) for _ in range(12)]
    for i, frame in enumerate(frames):
        frame[:32, :32] = photo(32, 32)
        frame[50:60, 10 * i:10 * i + 9] = 197
        frame[75:82, 20:22 + 6 * i:3] = 30
    shown = animate(frames, f"out.{extension}", "--quality", 50)[1]
    assert_close(shown[-1][40:, :104], rgba(frames[-1])[40:, :104], 1)
    assert (shown[-1][48:64, :104, :3] == 200).all()


@pytest.mark.parametrize("extension", FORMATS)
def test_quality_is_reached_and_even_across_a_cut(extension):
    frames = [frame // 8 + np.uint8(90) for frame in clips.pan(10)] + clips.pan(10)
    record, _ = animate(frames, f"out.{extension}", "--quality", 70)
    source = clips.animation("source.png", frames)
    [measured] = records("compare", source, f"out.{extension}")
    assert 70 <= measured["quality"] < 78 and measured["least_quality"] >= 62
    assert measured["quality"] == pytest.approx(record["quality"], abs=0.01)
    assert "below" in refused("animate", "frames", "-o", "b.gif", "-k", 2, "--min-quality", 70)


@pytest.mark.parametrize("extension", FORMATS)
def test_a_limit_is_filled(extension):
    frames, path = clips.pan(16), Path(f"out.{extension}")
    usual = animate(frames, path)[0]["bytes_out"]
    for limit in (usual // 3, usual * 11 // 10):
        animate(frames, path, "--max-bytes", limit)
        assert 0.95 * limit <= path.stat().st_size <= limit
    assert "would fit" in refused("animate", "frames", "-fo", path, "--max-bytes", 200)


@pytest.mark.parametrize("extension", FORMATS)
def test_colours_are_limited_for_the_whole_clip(extension):
    def colours(*options):
        shown = np.array(animate(clips.pan(), f"out.{extension}", *options)[1])
        return set(map(tuple, shown.reshape(-1, 4)))

    assert len(colours("-k", 5)) == 5
    assert colours("--palette", "bw") == {(0, 0, 0, 255), (255, 255, 255, 255)}
    assert (255, 255, 255, 255) in colours("-k", 6, "--keep", "white")
    shown = animate(clips.sticker(), f"out.{extension}", "--alpha", "flatten")[1]
    assert (np.array(shown)[..., 3] == 255).all()


@pytest.mark.parametrize("extension", FORMATS)
def test_a_full_table_stays_exact(extension):
    greys = np.arange(256, dtype=np.uint8).reshape(16, 16)
    frames = [np.dstack([np.roll(greys, i)] * 3) for i in range(3)]
    record, shown = animate(frames, f"out.{extension}")
    assert record["exact"]
    assert_close(np.array(shown), np.array([rgba(frame) for frame in frames]))


def test_equal_frames_merge_and_numbers_sort_by_value():
    frames = [np.full((9, 9, 3), 20 * min(i, 10), np.uint8) for i in range(12)]
    names = sorted(Path(folder(frames)).iterdir())
    for inputs in (["frames"], names):
        run("animate", *inputs, "-fo", "out.gif", "--fps", 10)
        shown, delays = in_pillow("out.gif")
        assert [frame[0, 0, 0] for frame in shown] == list(range(0, 220, 20))
        assert delays == [100] * 10 + [200]
    run("animate", "frames/f2.png", "frames/f1.png", "frames/f2.png", "-fo", "out.gif")
    assert [frame[0, 0, 0] for frame in in_pillow("out.gif")[0]] == [40, 20, 40]


def counting(count):
    return [np.full((4, 4, 3), i, np.uint8) for i in range(count)]


@pytest.mark.parametrize("fps", [24, 30, 60, 100])
def test_the_clock_does_not_drift(fps):
    done = run("animate", folder(counting(2 * fps)), "-o", "out.gif", "--fps", fps)
    shown, delays = in_pillow("out.gif")
    assert sum(delays) == 2000 and min(delays) >= 20
    assert ("dropped" in done.stderr) == (fps > 50) == (len(shown) < 2 * fps)
    for frame, start in zip(shown, np.cumsum([0, *delays])):
        assert abs(frame[0, 0, 0] * 1000 / fps - start) <= 20


def test_a_part_at_another_rate():
    source = clips.animation("in.png", counting(40))
    run("animate", source, "-o", "out.png", "--start", "0:00.5", "--duration", 1, "--fps", 5)
    shown, delays = in_pillow("out.png")
    assert [frame[0, 0, 0] for frame in shown] == [10, 14, 18, 22, 26] and delays == [200] * 5
    assert "--start lies after" in refused("animate", source, "-o", "b.gif", "--start", 2)


def test_a_frame_that_outlasts_the_formats_delay():
    run("animate", folder(counting(2)), "-o", "out.png", "--fps", 0.01)
    assert sum(in_pillow("out.png")[1]) == 200_000


@pytest.mark.parametrize("options", ["", "--quality 70", "--max-bytes 150k"])
def test_the_bytes_do_not_depend_on_the_threads(options):
    folder(clips.pan(14, 200, 270))
    made = [run("animate", "frames", "-o", "-", "--threads", threads, *options.split()).stdout
            for threads in (1, 2)]
    assert made[0] == made[1] and made[0].startswith(b"GIF")


def test_bad_frames_are_named_and_inputs_are_kept():
    folder(clips.pan())
    assert "is an input" in refused("animate", "frames", "-fo", "frames/f3.png")
    save("frames/f5.png", photo(9, 9))
    assert "f5.png: a frame is 9 x 9" in refused("animate", "frames", "-o", "out.gif")
    Path("frames/f5.png").write_bytes(Path("frames/f4.png").read_bytes()[:999])
    assert "f5.png: the file is cut off" in refused("animate", "frames", "-o", "out.gif")
    os.mkdir("empty")
    assert "empty: it holds no pictures" in refused("animate", "empty", "-o", "out.gif")


def test_the_limits_on_frames_and_pixels():
    stream = b"YUV4MPEG2 W4 H4 F25:1 Cmono\n" + (b"FRAME\n" + bytes(16)) * 100_001
    assert "100000 frames" in refused("animate", "-", "-o", "a.gif", "--start", 9999, input=stream)
    assert "together" in refused("animate", "-", "-o", "a.gif", "--max-pixels", 16, input=stream)


def noise_stream(count):
    random = np.random.default_rng(0)
    yield b"YUV4MPEG2 W320 H240 F25:1 C444\n"
    for _ in range(count):
        yield b"FRAME\n" + random.bytes(3 * 320 * 240)


@unsanitized
@pytest.mark.parametrize("extension", ["gif", "png"])
def test_memory_does_not_grow_with_the_frames(extension):
    peaks = []
    for count in (110, 330):
        command = ["/usr/bin/time", "-f", "%M", PALETTIZE, "animate", "-", "-qfo", f"a.{extension}"]
        done = subprocess.run(command, input=b"".join(noise_stream(count)), capture_output=True)
        assert done.returncode == 0
        peaks.append(int(done.stderr) * 1000)
    assert peaks[1] - peaks[0] < Path(f"a.{extension}").stat().st_size / 2


def test_progress_is_shown_and_an_interrupt_leaves_nothing():
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    shown = b""
    with subprocess.Popen([PALETTIZE, "animate", "-", "-o", "out.gif"], stdin=subprocess.PIPE,
                          stderr=theirs, env={**os.environ, "TMPDIR": "."}) as process:
        for piece in noise_stream(5000):
            process.stdin.write(piece)
            shown += open(ours, "rb", closefd=False).read() or b""
            if b" frames" in shown:
                break
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert b" frames" in shown and tree(".") == {}
