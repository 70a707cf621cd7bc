"""Rarer kinds of file, written here or by their formats' own tools."""

import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import (add_chunk, assert_close, chunk, decoded, photo, png, refused, rgba, run, save,
                     vips, with_alpha)


def tool(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def refusal(path, *options):
    return refused("quantize", path, "-o", "out.png", *options)


def with_code_points(colour, *code, extra=b""):
    save("a.png", np.full((2, 2, 3), colour, np.uint8))
    add_chunk("a.png", chunk(b"cICP", bytes(code)) + extra)
    return decoded("a.png")[0, 0, :3]


@pytest.mark.parametrize("code, xy", [
    (5, [0.64, 0.33, 0.29, 0.60, 0.15, 0.06]), (6, [0.63, 0.34, 0.31, 0.595, 0.155, 0.07]),
    (22, [0.63, 0.34, 0.295, 0.605, 0.155, 0.077])])
def test_primaries(code, xy):
    def to_xyz(xy):
        columns = np.array([[x, y, 1 - x - y] for x, y in zip(xy[::2], xy[1::2])]).T
        return columns * np.linalg.solve(columns, np.array([0.3127, 0.329, 0.3583]) / 0.329)

    colour = np.array([90, 200, 70])
    light = np.linalg.solve(to_xyz([0.64, 0.33, 0.3, 0.6, 0.15, 0.06]),
                            to_xyz(xy) @ ((colour / 255 + 0.055) / 1.055) ** 2.4)
    expected = 255 * (1.055 * light ** (1 / 2.4) - 0.055)
    assert np.abs(expected - colour).max() > 3
    assert_close(with_code_points(colour, code, 13, 0, 1), expected, 1)


def test_narrow_range_and_unspecified_code_points():
    assert with_code_points((16, 126, 235), 1, 13, 0, 0).tolist() == [0, 128, 255]
    vips("icc_transform", save("source.png"), "p3.png", "p3", "--input-profile", "srgb")
    profile = chunk(b"iCCP", b"P3\0\0" + zlib.compress(Image.open("p3.png").info["icc_profile"]))
    assert_close(with_code_points((200, 80, 60), 2, 2, 0, 1, extra=profile),
                 with_code_points((200, 80, 60), 12, 13, 0, 1), 1)


def test_apples_form_of_png_is_named():
    data = png(1, 1, 8, 0, b"\0\0")
    Path("a.png").write_bytes(data[:8] + chunk(b"CgBI", b"\x50\0\x20\2") + data[8:])
    assert "Apple's CgBI" in refusal("a.png") and "damaged" not in refusal("a.png")
    assert b"CgBI" in run("quantize", "a.png", "--in-place").stdout


@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
@pytest.mark.parametrize("alpha", [False, True])
def test_lab_tiffs_are_relative_to_d50(kind, alpha):
    # sRGB's white, red and mid-grey, as CSS Color 4 gives them.
    lab = np.array([[[100, 0, 0, 1], [54.29, 80.8, 69.89, 0.6], [53.59, 0, 0, 1]]])
    if kind != "f4":
        top = np.iinfo(kind).max
        lab = np.rint(lab * [top / 100, (top + 1) / 256, (top + 1) / 256, top]).astype(int)
    tifffile.imwrite("a.tif", lab.astype(kind)[..., :3 + alpha], photometric="rgb",
                     extrasamples=["unassalpha"] * alpha)
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        file.pages[0].tags["PhotometricInterpretation"].overwrite(8)
    expected = [[255, 255, 255, 255], [255, 0, 0, 153 if alpha else 255], [128, 128, 128, 255]]
    assert_close(decoded("a.tif")[0], np.array(expected), 4 if kind == "u1" else 1)
    assert decoded("a.tif")[0, 0].tolist() == [255] * 4


def linear_grey_profile():
    white = struct.pack(">3i", 63190, 65536, 54061)
    header = struct.pack(">I4xI4s4s4s12x4s28x12s48x", 180, 0x02100000, b"mntr", b"GRAY", b"XYZ ",
                         b"acsp", white)
    return header + struct.pack(">I4sII4s4xIH22x", 1, b"kTRC", 144, 14, b"curv", 1, 256)


@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_tiled_min_is_white_tiffs_keep_their_shape_and_profile(kind):
    grey = photo(45, 31)[..., 0].astype(kind) * (np.iinfo(kind).max // 255)
    profile = linear_grey_profile()
    tags = [(34675, 7, len(profile), profile, True)]
    tifffile.imwrite("black.tif", grey, extratags=tags)
    tifffile.imwrite("white.tif", ~grey, photometric="miniswhite", tile=(16, 16), extratags=tags)
    assert_close(decoded("white.tif"), decoded("black.tif"))
    assert decoded("white.tif")[..., 0].mean() > photo(45, 31)[..., 0].mean() + 20


def test_only_alpha_is_alpha_in_a_tiff():
    pixels = with_alpha(photo())
    tifffile.imwrite("band.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    assert_close(decoded("band.tif"), rgba(photo()))
    cv2.imwrite("undeclared.tif", pixels[..., [2, 1, 0, 3]])
    assert_close(decoded("undeclared.tif"), rgba(pixels))
    tifffile.imwrite("bands.tif", np.dstack([photo()] * 2), photometric="minisblack",
                     planarconfig="contig")
    assert "5 bands" in refusal("bands.tif")


def test_jpeg_2000_with_premultiplied_alpha_or_in_e_ycc():
    def patched(old, new):
        data = Path("a.jp2").read_bytes()
        assert old in data
        Path("b.jp2").write_bytes(data.replace(old, new, 1))
        return decoded("b.jp2")[0, 0]

    tool("opj_compress", "-i", save("a.png", np.full((40, 40, 4), (100, 50, 20, 128), np.uint8)),
         "-o", "a.jp2")
    assert_close(patched(struct.pack(">3H", 3, 1, 0), struct.pack(">3H", 3, 2, 0)),
                 np.array([199, 100, 40, 128]), 1)
    tool("opj_compress", "-i", save("a.png", np.full((40, 40, 3), (76, 85, 255), np.uint8)),
         "-o", "a.jp2", "-mct", 0)
    assert_close(patched(b"colr\1\0\0\0\0\0\x10", b"colr\1\0\0\0\0\0\x18"),
                 np.array([254, 0, 0, 255]), 1)


def test_jpeg_2000_tiles_must_be_there_and_not_be_tiny():
    tool("opj_compress", "-i", save("a.png", photo(128, 128)), "-o", "a.j2k", "-t", "64,64")
    assert_close(decoded("a.j2k"), rgba("a.png"))
    data = Path("a.j2k").read_bytes()
    Path("a.j2k").write_bytes(data[:data.rindex(b"\xff\x90\0\x0a")] + b"\xff\xd9")
    assert "tiles are missing" in refusal("a.j2k")
    Path("a.j2k").write_bytes(data[:24] + struct.pack(">2I", 1, 1) + data[32:])
    assert "16384 tiles are over the limit" in refusal("a.j2k")


def avif(pixels, *options):
    tool("avifenc", "--speed", 10, *options, save("source.png", pixels), "a.avif")
    return "a.avif"


def test_a_grids_tiles_are_not_frames():
    pixels = photo(128, 128)
    assert_close(decoded(avif(pixels, "-l", "--grid", "2x2")), rgba(pixels), 1)


@pytest.mark.parametrize("turn", [0, 1, 2, 3])
@pytest.mark.parametrize("mirror", [[], ["--imir", 0], ["--imir", 1]])
def test_alpha_turns_with_its_picture(turn, mirror):
    pixels = with_alpha(photo(64, 32))
    pixels[:9, :, 3] //= 2
    expected = np.rot90(pixels, turn)
    expected = np.flip(expected, mirror[1]) if mirror else expected
    assert_close(decoded(avif(pixels, "-l", "--irot", turn, *mirror)), rgba(expected.copy()))


@pytest.mark.parametrize("depth", [8, 10])
@pytest.mark.parametrize("form", [400, 420])
def test_limited_range_grey(depth, form):
    pixels = np.dstack([np.repeat(np.array([[0, 128, 255]], np.uint8), 16, 1).repeat(16, 0)] * 3)
    path = avif(pixels, "-y", form, "-d", depth, "-r", "limited", "--min", 0, "--max", 0)
    assert_close(decoded(path), rgba(pixels), 1)


@pytest.mark.parametrize("form", [444, 420])
def test_without_a_colr_box_the_bitstream_describes_the_colours(form):
    path = Path(avif(photo(64, 64) // 2 + 64, "--cicp", "12/13/1", "-r", "limited", "-y", form))
    expected = decoded(path)
    path.write_bytes(path.read_bytes().replace(b"colr", b"free"))
    assert_close(decoded(path), expected)


def test_without_a_colr_box_hevc_describes_the_colours():
    tool("heif-enc", "-p", "x265:colorprim=12", "-p", "x265:transfer=13", "-o", "a.heic",
         save("a.png", np.full((64, 64, 3), (190, 90, 70), np.uint8)))
    Path("a.heic").write_bytes(Path("a.heic").read_bytes().replace(b"colr", b"free"))
    assert_close(decoded("a.heic")[0, 0, :3], with_code_points((190, 90, 70), 12, 13, 0, 1), 2)


def test_reconstruct_declares_its_alpha():
    run("compress", save("a.png", with_alpha(photo(45, 31))))
    for extension in ("png", "tif", "bmp", "exr"):
        run("reconstruct", "a.codebook.npy", "a.labels.png", "-o", f"b.{extension}")
    expected = rgba("b.png")
    assert Image.open("b.tif").tag_v2[338] == (2,)
    for name in ("b.tif", "b.bmp"):
        assert_close(rgba(name), expected)
    light = cv2.imread("b.exr", cv2.IMREAD_UNCHANGED)
    straight = ((expected[..., 0] / 255 + 0.055) / 1.055) ** 2.4
    assert_close(light[..., 2], straight * expected[..., 3] / 255, 0.002)
    assert_close(decoded("b.exr"), expected, 1)
