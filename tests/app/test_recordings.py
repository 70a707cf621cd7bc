"""Videos as phones, screen recorders and editors write them."""

import struct
from pathlib import Path

import numpy as np
import pytest
from clips import ffmpeg, folder, in_pillow
from support import assert_close, photo, refused, rgba, run, save

GREEN = (20, 180, 60)
TO_BT709 = ["-vf", "scale=out_color_matrix=bt709", "-pix_fmt", "yuv420p"]


def write_steps(path, *options, count=20, size=(64, 48)):
    """Frame N has the grey level 5 N, and lasts 40 ms."""
    frames = folder([np.full((*size[::-1], 3), 5 * index, np.uint8) for index in range(count)])
    ffmpeg("-framerate", 25, "-i", f"{frames}/f%d.png", "-pix_fmt", "yuv420p", *options, path)
    return Path(path).read_bytes()


def play_steps(path, *options):
    run("animate", path, "-fo", "out.png", "--dither", "none", *options)
    frames, delays = in_pillow("out.png")
    return [round(frame[..., 1].mean() / 5) for frame in frames], delays


def read_first_frame(path, *options):
    run("animate", path, "-fo", "out.png", "--dither", "none", *options)
    return in_pillow("out.png")[0][0]


def save_flat(colour):
    return save("flat.png", np.full((48, 64, 3), colour, np.uint8))


@pytest.mark.parametrize("extension", ["mpg", "ts"])
@pytest.mark.parametrize("offset", [0, 3600])
def test_joined_recordings_play_one_after_the_other(extension, offset):
    first = write_steps(f"a.{extension}", "-q", 1)
    second = write_steps(f"b.{extension}", "-q", 1, "-output_ts_offset", offset)
    Path(f"joined.{extension}").write_bytes(first + second)
    assert play_steps(f"joined.{extension}") == (list(range(20)) * 2, [40] * 40)


def test_a_size_change_keeps_the_first_size():
    Path("joined.ts").write_bytes(write_steps("a.ts", "-q", 1) +
                                  write_steps("b.ts", "-q", 1, size=(96, 32)))
    assert read_first_frame("joined.ts").shape[:2] == (48, 64)
    assert len(in_pillow("out.png")[0]) >= 39  # FFmpeg drops the frame that it holds at the change.


def test_an_elementary_stream():
    write_steps("a.m2v", "-q", 1)
    assert play_steps("a.m2v") == (list(range(20)), [40] * 20)


@pytest.mark.parametrize("first", range(6, 14))
def test_a_start_in_an_open_group_of_pictures(first):
    write_steps("a.mp4", "-crf", 5, "-x264-params",
                "open-gop=1:keyint=12:bframes=3:b-adapt=0:scenecut=0", count=30)
    assert play_steps("a.mp4", "--start", first / 25, "--duration", 0.2)[0] == list(
        range(first, first + 5))


@pytest.mark.parametrize("b_frames", [0, 3])
def test_a_held_last_frame(b_frames):
    write_steps("a.mp4", "-crf", 5, "-x264-params", f"bframes={b_frames}:b-adapt=0", count=10)
    ffmpeg("-i", "a.mp4", "-c", "copy", "-bsf",
           r"setts=pts=PTS:duration=if(eq(N\,9)\,3/TB\,DURATION)", "held.mp4")
    assert play_steps("held.mp4") == (list(range(10)), [40] * 9 + [3000])


def test_a_header_that_claims_too_long_a_duration():
    data = write_steps("a.webm", "-lossless", 1)
    duration = b"\x44\x89\x88" + struct.pack(">d", 800)
    assert duration in data
    Path("a.webm").write_bytes(data.replace(duration, duration[:3] + struct.pack(">d", 9000)))
    assert play_steps("a.webm") == (list(range(20)), [40] * 20)


@pytest.mark.parametrize("extension", ["mkv", "mov"])
def test_the_container_names_the_matrix(extension):
    ffmpeg("-i", save_flat(GREEN), *TO_BT709, "-qp", 0, "untagged.mp4")
    ffmpeg("-i", "untagged.mp4", "-c", "copy", "-colorspace", "bt709", "-color_primaries", "bt709",
           "-color_trc", "bt709", f"a.{extension}")
    assert_close(read_first_frame(f"a.{extension}"), rgba("flat.png"), 4)


def test_ycgco():
    ffmpeg("-i", save_flat(GREEN), "-vf", "format=gbrp,zscale=m=ycgco:r=limited,format=yuv444p",
           "-qp", 0, "a.mp4")
    assert_close(read_first_frame("a.mp4"), rgba("flat.png"), 3)


@pytest.mark.parametrize("tag, expected", [("tv", 0), ("pc", 16)])
def test_the_range_of_grey_video(tag, expected):
    Path("a.raw").write_bytes(bytes([16]) * 256)
    ffmpeg("-f", "rawvideo", "-pix_fmt", "gray", "-s", "16x16", "-i", "a.raw", "-c:v", "ffv1",
           "-color_range", tag, "a.mkv")
    assert read_first_frame("a.mkv")[0, 0, 0] == expected


def test_rotation_in_the_stream():
    ffmpeg("-i", save("a.png"), "-qp", 0, "-bsf",
           "h264_metadata=display_orientation=insert:rotate=90", "a.h264")
    assert np.abs(read_first_frame("a.h264") - rgba(np.rot90(photo()))).mean() < 3


def test_the_clean_aperture():
    ffmpeg("-i", save("a.png"), "-qp", 0, "a.mov")
    whole = read_first_frame("a.mov")
    data = bytearray(Path("a.mov").read_bytes())
    aperture = struct.pack(">I4s8i", 40, b"clap", 20, 1, 10, 1, 4, 1, -2, 1)
    for kind in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        start = data.rindex(kind) - 4
        [size] = struct.unpack_from(">I", data, start)
        struct.pack_into(">I", data, start, size + len(aperture))
    Path("a.mov").write_bytes(data[:start + size] + aperture + data[start + size:])
    assert np.abs(read_first_frame("a.mov") - whole[9:19, 18:38]).mean() < 3


def test_interlaced_video_has_no_comb_and_keeps_still_detail():
    fields = [np.zeros((48, 96, 3), np.uint8) for _ in range(12)]
    for index, field in enumerate(fields):
        field[:24, 6 * index:6 * index + 12] = field[32::2] = 255
    ffmpeg("-framerate", 50, "-i", folder(fields) + "/f%d.png", "-vf", "interlace=lowpass=off",
           "-flags", "+ildct", "-crf", 1, "-pix_fmt", "yuv420p", "a.mp4")
    run("animate", "a.mp4", "-o", "out.png", "--dither", "none")
    frames = in_pillow("out.png")[0]
    assert len(frames) == 6
    for frame, field in zip(frames, fields[::2]):
        assert_close(frame[:22], rgba(field)[:22], 12)
        assert_close(frame[30:], rgba(field)[30:], 12)


def write_hdr(transfer, path):
    """A photograph whose white is at 406 cd/m², twice the reference white."""
    tags = ["-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", transfer]
    ffmpeg("-i", save("source.png", photo(96, 64)), "-vf",
           "format=gbrp,zscale=tin=iec61966-2-1:pin=bt709:p=bt709:t=linear,format=gbrpf32le,"
           f"zscale=npl=406:p=2020:t={transfer}:m=2020_ncl:r=limited,format=yuv444p10le", "-qp",
           0, *tags, path)
    return tags


# zscale applies HLG's system gamma to each channel and BT.2100 to luminance, so saturation differs.
@pytest.mark.parametrize("transfer, tolerance", [("smpte2084", 8), ("arib-std-b67", 13)])
def test_hdr_is_tone_mapped_much_as_by_ffmpeg(transfer, tolerance):
    write_hdr(transfer, "a.mp4")
    ffmpeg("-i", "a.mp4", "-vf", "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,"
           "tonemap=mobius:desat=0:peak=4.93,zscale=t=iec61966-2-1,format=gbrp", "expected.png")
    assert np.abs(read_first_frame("a.mp4") - rgba("expected.png"))[..., :3].mean() < tolerance


@pytest.mark.parametrize("transfer, signal", [("smpte2084", 0.3803), ("arib-std-b67", 0.3786)])
def test_hdr_mid_grey_keeps_its_lightness(transfer, signal):
    """BT.2408 puts it at 26 cd/m², which is sRGB's level 100 where white is 203 cd/m²."""
    planes = np.array([64 + 876 * signal, 512, 512]).round().astype("<u2").repeat(256)
    Path("a.raw").write_bytes(planes.tobytes())
    ffmpeg("-f", "rawvideo", "-pix_fmt", "yuv444p10le", "-s", "16x16", "-i", "a.raw", "-qp", 0,
           "-color_trc", transfer, "a.mp4")
    assert_close(read_first_frame("a.mp4")[0, 0], np.array([100, 100, 100, 255]), 1)


def test_hdr_that_only_the_container_declares():
    tags = write_hdr("smpte2084", "a.mp4")
    ffmpeg("-i", "a.mp4", "-c", "copy", "-bsf",
           "h264_metadata=colour_primaries=2:transfer_characteristics=2:matrix_coefficients=2",
           *tags, "a.mov")
    assert_close(read_first_frame("a.mov"), read_first_frame("a.mp4"))


def test_a_large_reduction_averages_areas():
    pixels = photo(960, 640)
    ffmpeg("-i", save("a.png", pixels), *TO_BT709, "-qp", 0, "-preset", "ultrafast", "a.mp4")
    expected = pixels[160:480, 320:800].reshape(32, 10, 48, 10, 3).mean((1, 3))
    actual = read_first_frame("a.mp4", "--crop", "480x320+320+160", "--width", 48)
    assert np.abs(actual[..., :3] - expected).mean() < 4
    assert "960 x 640" in refused("animate", "a.mp4", "-o", "b.gif", "--crop", "961x10+0+0")
