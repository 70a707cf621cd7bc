"""What `animate` reads of videos and Y4M streams."""

from pathlib import Path

import clips
import numpy as np
import pytest
from clips import ffmpeg, folder, in_pillow
from support import assert_close, records, refused, rgba, run

BARS = np.array([[(200, 30, 40), (20, 180, 60)], [(30, 50, 220), (235, 235, 235)]], np.uint8)
PLAIN = ["--dither", "none"]


def bars(width=64, height=48):
    frame = BARS.repeat(height // 2, 0).repeat(width // 2, 1)
    return ["-framerate", 10, "-i", folder([frame, frame // 2]) + "/f%d.png"]


def corners(path):
    frame = in_pillow(path)[0][0]
    return frame[np.ix_([3, -4], [3, -4])]


@pytest.mark.parametrize("matrix, size, tags", [
    ("bt709", (64, 48), "-colorspace bt709"), ("bt601", (1280, 32), "-colorspace smpte170m"),
    ("bt601", (64, 48), ""), ("bt709", (1280, 32), ""),
    ("bt709:out_range=pc", (64, 48), "-colorspace bt709 -color_range pc"),
    ("bt709", (64, 48), "-colorspace bt709 -pix_fmt yuv422p10le")])
def test_matrix_and_range(matrix, size, tags):
    ffmpeg(*bars(*size), "-vf", f"scale=out_color_matrix={matrix}", "-pix_fmt", "yuv420p", "-qp", 0,
           *tags.split(), "a.mp4")
    run("animate", "a.mp4", "-o", "out.gif", *PLAIN)
    assert_close(corners("out.gif"), rgba(BARS), 3)


@pytest.mark.parametrize("form", ["yuv420p", "yuv422p", "yuv444p", "yuv411p", "yuv420p10le",
                                  "yuvj420p", "yuva444p"])
def test_y4m_on_standard_input(form):
    # FFmpeg 5 writes odd widths wrongly above 8 bits.
    stream = ffmpeg(*bars(), "-vf", f"crop={63 + ('10' in form)}:47", "-pix_fmt", form, "-strict",
                    -1, "-f", "yuv4mpegpipe", "-")
    for extension in ("gif", "png"):
        run("animate", "-", "-o", f"out.{extension}", *PLAIN, input=stream)
        assert_close(corners(f"out.{extension}"), rgba(BARS), 3)
        assert in_pillow(f"out.{extension}")[1] == [100, 100]
    assert "standard input: the file is cut off" in refused("animate", "-", "-o", "b.gif",
                                                            input=stream[:-9])


def test_a_stream_is_read_twice_to_fit_a_limit():
    ffmpeg("-i", folder(clips.pan(12)) + "/f%d.png", "-pix_fmt", "yuv444p", "a.y4m")
    piped = run("animate", "-", "-o", "-", "--max-bytes", "30k", input=Path("a.y4m").read_bytes())
    assert piped.stdout == run("animate", "a.y4m", "-o", "-", "--max-bytes", "30k").stdout


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_and_pixel_aspect(degrees):
    ffmpeg(*bars(), "-vf", "setsar=2", "-qp", 0, "a.mp4")
    ffmpeg("-i", "a.mp4", "-c", "copy", "-metadata:s:v", f"rotate={degrees}", "turned.mp4")
    ffmpeg("-i", "turned.mp4", "-frames:v", 1, "expected.png")
    [made] = records("animate", "turned.mp4", "-o", "out.gif", *PLAIN)
    assert made["width"] / made["height"] == (8 / 3 if degrees == 180 else 3 / 8)
    assert_close(corners("out.gif"), corners("expected.png"), 3)


@pytest.mark.parametrize("extension", ["mkv", "mp4"])
def test_a_variable_frame_rate(extension):
    frames = folder([np.full((16, 16, 3), 40 * i, np.uint8) for i in range(5)])
    ffmpeg("-framerate", 10, "-i", f"{frames}/f%d.png", "-vf", "setpts=N*N", "-fps_mode", "vfr",
           "-bf", 0, f"a.{extension}")
    run("animate", f"a.{extension}", "-o", "out.gif")
    assert in_pillow("out.gif")[1][:4] == [100, 300, 500, 700]


@pytest.mark.parametrize("extension", ["mkv", "mp4", "avi", "ts"])
def test_a_start_between_key_frames(extension):
    frames = folder([np.full((16, 16, 3), 5 * i, np.uint8) for i in range(50)])
    ffmpeg("-framerate", 10, "-i", f"{frames}/f%d.png", "-f", "lavfi", "-i", "sine=d=5.5", "-c:v",
           "libx264", "-g", 8, "-qp", 0, "-c:a", "pcm_s16le" if extension == "avi" else "aac",
           f"a.{extension}")
    run("animate", f"a.{extension}", "-o", "out.gif", "--start", 2.7)
    shown, delays = in_pillow("out.gif")
    assert [round(frame[0, 0, 0] / 5) for frame in shown] == list(range(27, 50))
    assert delays == [100] * 23


def test_webm_keeps_its_alpha():
    ffmpeg("-i", folder(clips.sticker()) + "/f%d.png", "-lossless", 1, "a.webm")
    run("animate", "a.webm", "-o", "out.png")
    assert in_pillow("out.png")[0][0][clips.sticker()[0][..., 3] == 0].max() == 0


@pytest.mark.parametrize("name, flags", [("a.mp4", ""), ("a.mp4", "-movflags faststart"),
                                         ("a.mkv", ""), ("a.webm", ""), ("a.avi", ""),
                                         ("a.wmv", ""), ("a.ogv", "")])
def test_a_cut_off_video_is_an_error(name, flags):
    ffmpeg("-i", folder(clips.pan(30)) + "/f%d.png", "-g", 1, *flags.split(), name)
    whole = Path(name).read_bytes()
    for share in (0.5, 0.8):
        Path(name).write_bytes(whole[:int(share * len(whole))])
        line = refused("animate", name, "-o", "out.gif")
        assert name in line and "cut off" in line


def test_a_playlist_is_an_error():
    ffmpeg(*bars(), "a.mp4")
    Path("list.txt").write_text("ffconcat version 1.0\nfile a.mp4\n")
    assert "not a video" in refused("animate", "list.txt", "-o", "out.gif")


def test_exported_frames_look_as_their_video_does():
    ffmpeg(*bars(), "-color_trc", "bt709", "-color_primaries", "bt709", "-qp", 0, "a.mp4")
    ffmpeg("-i", "a.mp4", "frames/f%d.png")
    Path("frames/f0.png").unlink()
    run("animate", "frames", "-o", "out.gif", *PLAIN)
    assert_close(corners("out.gif"), rgba(BARS), 3)
