"""Each kind of file that people have, made here and checked against independent readers."""

import resource
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps
from support import (add_chunk, assert_close, chunk, decoded, photo, png, records, refused, rgba,
                     run, save, unsanitized, vips, with_alpha, write)

EXTENSIONS = ["png", "jpg", "webp", "tif", "bmp", "ppm", "jp2", "gif", "heic", "avif"]
LINEAR_GAMMA = chunk(b"gAMA", struct.pack(">I", 100000))


def refusal(path, *options, **settings):
    error = refused("quantize", path, "-o", "out.png", *options, **settings)
    assert str(path) in error
    return error


@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_plain_files_equal_opencv(extension):
    for pixels in (photo(131, 67), photo()[..., 0]):
        cv2.imwrite(f"a.{extension}", pixels)
        assert_close(decoded(f"a.{extension}"), rgba(cv2.imread(f"a.{extension}")[..., ::-1]))


@pytest.mark.parametrize("colour, channels", [(0, 1), (4, 2), (2, 3), (6, 4)])
def test_a_png_large_enough_for_threads_to_share(colour, channels):
    width, height = 2051, 521
    rows = np.random.default_rng(colour).integers(0, 256, (height, 1 + width * channels), np.uint8)
    rows[:, 0] %= 5
    Path("a.png").write_bytes(png(width, height, 8, colour, rows.tobytes()))
    run("quantize", "a.png", "--lossless", "--effort", "fast", "-o", "a.webp")
    assert np.array_equal(Image.open("a.webp").convert("RGBA"), Image.open("a.png").convert("RGBA"))
    rows[400, 0] = 5
    Path("b.png").write_bytes(png(width, height, 8, colour, rows.tobytes()))
    assert "unknown filter" in refusal("b.png")


@pytest.mark.parametrize("name, mode", [
    *[("a.png", mode) for mode in ("1", "L", "LA", "P", "RGBA")],
    *[("a.tif", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK")],
    *[("a.bmp", mode) for mode in ("1", "P", "RGB")],
    *[("a.ppm", mode) for mode in ("1", "L", "RGB")],
    *[("a.jp2", mode) for mode in ("L", "LA", "RGB", "RGBA")],
    ("a.j2k", "RGB"), ("a.jpg", "CMYK"), ("a.webp", "RGB"), ("a.webp", "RGBA"), ("a.gif", "P"),
])
def test_each_form_matches_pillow_whatever_its_name(name, mode):
    Image.fromarray(with_alpha(photo(45, 31))).convert(mode).save(name)
    expected = rgba(name)
    assert_close(decoded(Path(name).rename("wrong.txt")), expected, 1)


@pytest.mark.parametrize("extension", ["heic", "avif"])
def test_heif_matches_libvips(extension):
    path = write(extension, with_alpha(photo(64, 64)))
    vips("copy", path, "expected.png")
    assert_close(decoded(path), rgba("expected.png"), 1)


@pytest.mark.parametrize("name", ["a.png[interlace]", "a.tif[tile,compression=lzw]",
                                  "a.tif[bigtiff,pyramid,tile-width=16,tile-height=16]"])
def test_layouts(name):
    vips("copy", save("source.png", photo(45, 31)), name)
    assert_close(decoded(name[:5]), rgba("source.png"))


@pytest.mark.parametrize("extension", ["png", "tif", "ppm", "jp2"])
def test_16_bits_are_scaled(extension):
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if extension == "jp2" else []
    cv2.imwrite(f"a.{extension}", photo(64, 64)[..., ::-1].astype(np.uint16) * 257, lossless)
    assert_close(decoded(f"a.{extension}"), rgba(photo(64, 64)), 1)


@pytest.mark.parametrize("extension", ["tif", "pfm"])
def test_floats_are_linear_light(extension):
    cv2.imwrite(f"a.{extension}", np.array([[-1, 0, 0.2159, 1, 9]], np.float32))
    assert decoded(f"a.{extension}")[0, :, 0].tolist() == [0, 0, 128, 255, 255]


def test_netpbm_maximum_values_and_bmp_masks():
    Path("a.pgm").write_bytes(b"P5 # ten bits\n3 1 1023\n" + struct.pack(">3H", 0, 512, 1023))
    assert decoded("a.pgm")[0, :, 0].tolist() == [0, 128, 255]
    header = struct.pack("<IiiHHI20x3I", 40, 2, -1, 1, 16, 3, 0x001F, 0x07E0, 0xF800)
    Path("a.bmp").write_bytes(b"BM" + struct.pack("<8xI", 66) + header + b"\x1f\x00\xe0\x07")
    assert decoded("a.bmp").tolist() == [[[255, 0, 0, 255], [0, 255, 0, 255]]]


@pytest.mark.parametrize("depth, row, key", [(2, b"\x1b", 1), (8, b"\x00\x64\x65\xff", 100),
                                             (16, b"\x00\x00\x64\x00\x64\x01\xff\xff", 0x6400)])
def test_a_colour_key_is_transparent(depth, row, key):
    transparency = chunk(b"tRNS", struct.pack(">H", key))
    Path("a.png").write_bytes(png(4, 1, depth, 0, b"\0" + row, transparency))
    assert decoded("a.png")[0, :, 3].tolist() == [255, 0, 255, 255]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("extension", ["jpg", "png", "webp"])
def test_orientation(extension, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    path = save(f"a.{extension}", exif=exif)
    assert_close(decoded(path), rgba(ImageOps.exif_transpose(Image.open(path))))


@pytest.mark.parametrize("extension", ["png", "jpg", "tif", "webp"])
def test_profiles_are_converted(extension):
    vips("icc_transform", save("source.png"), f"a.{extension}", "p3", "--input-profile", "srgb")
    picture = Image.open(f"a.{extension}")
    Path("p3.icc").write_bytes(picture.info["icc_profile"])
    expected = rgba(ImageCms.profileToProfile(picture, "p3.icc", ImageCms.createProfile("sRGB")))
    assert np.abs(expected - rgba(picture)).max() > 10
    assert_close(decoded(f"a.{extension}"), expected, 1)


def test_density_and_gamma_are_kept_and_the_rest_dropped():
    exif = Image.Exif()
    exif.update({0x10F: "secret", 0x8825: {1: "N"}})
    add_chunk(save("a.png", np.full((4, 4), 55, np.uint8), dpi=(300, 150), exif=exif), LINEAR_GAMMA)
    run("quantize", "a.png", "-o", "indexed.png")
    run("compress", "a.png")
    run("reconstruct", "a.codebook.npy", "a.labels.png", "-o", "back.png")
    for name in ("indexed.png", "back.png"):
        assert Image.open(name).info == {"gamma": 1, "dpi": Image.open("a.png").info["dpi"]}
    assert b"secret" not in Path("a.labels.png").read_bytes()
    run("quantize", "a.png", "-o", "a.gif")
    assert rgba("a.gif")[0, 0, 0] == 128
    run("compress", "a.png", "--codebook", "c.npy", "--labels", "l.npy")
    assert np.load("c.npy").tolist() == [[128] * 3]


def test_gamma_does_not_bend_what_users_give_or_are_told():
    add_chunk(save("a.png", with_alpha(photo())), LINEAR_GAMMA)
    run("quantize", "a.png", "-o", "flat.png", "--alpha", "flatten", "--background", "404040")
    assert "gamma" not in Image.open("flat.png").info
    assert_close(rgba("flat.png")[0, 0], np.array([64, 64, 64, 255]), 2)
    run("quantize", "a.png", "-o", "coarse.gif", "--bits", "444")
    assert not (rgba("coarse.gif") % 17).any()
    [told] = records("quantize", "a.png", "-o", "small.png", "--quality", 50)
    assert told["quality"] == records("compare", "a.png", "small.png")[0]["quality"]


@pytest.mark.parametrize("extension", ["png", "gif", "webp", "tif"])
def test_frames_are_never_lost_silently(extension):
    frames = [np.full((20, 20, 3), 90, np.uint8) for _ in range(3)]
    frames[1][2:5, 3:9] = frames[2][9:12, 1:4] = (250, 0, 0)
    others = [Image.fromarray(frame) for frame in frames[1:]]
    path = save(f"a.{extension}", frames[0], save_all=True, append_images=others, lossless=True)
    assert "--frame N" in refused("compress", path)
    assert "0 to 2" in refusal(path, "--frame", 3)
    for number, frame in enumerate(frames):
        assert_close(decoded(path, "--frame", number), rgba(frame))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_cut_off_file_is_refused(extension):
    path = Path(write(extension, photo(128, 96)))
    data = path.read_bytes()
    path.write_bytes(data[:len(data) * 3 // 4])
    assert "cut off" in refusal(path)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_trailing_bytes_are_accepted_and_the_pixel_limit_holds(extension):
    path = Path(write(extension, photo(64, 64)))
    assert "--max-pixels" in refusal(path, "--max-pixels", 64 * 64 - 1)
    expected = decoded(path, "--max-pixels", 64 * 64)
    path.write_bytes(path.read_bytes() + bytes(4))
    assert_close(decoded(path), expected)


def test_harmless_flaws_are_accepted():
    add_chunk(save("a.png"), LINEAR_GAMMA[:-1] + b"?")
    assert_close(decoded("a.png"), rgba(photo()))
    for progressive in (False, True):
        expected = rgba(save("a.jpg", progressive=progressive))
        Path("a.jpg").write_bytes(Path("a.jpg").read_bytes()[:-2])
        assert_close(decoded("a.jpg"), expected)


def test_damage_is_refused():
    for name in ("a.png", "a.jpg"):
        data = bytearray(Path(save(name, photo(128, 96))).read_bytes())
        data[1500:1700] = bytes(range(1, 201))
        Path(name).write_bytes(data)
        assert "damaged" in refusal(name)
    data = Path(save("a.jpg", progressive=True)).read_bytes()
    Path("a.jpg").write_bytes(data[:data.rindex(b"\xff\xc4")])
    assert "cut off" in refusal("a.jpg")
    Path("empty.png").touch()
    assert "empty" in refusal("empty.png")


@unsanitized
@pytest.mark.parametrize("data, cause", [
    (png(100000, 100000, 8, 6, b"\0"), "--max-pixels"),
    (png(20000, 20000, 16, 6, b"\0"), "damaged"),
    (png(1, 1, 8, 0, b"\0\0", chunk(b"iCCP", b"x\0\0" + zlib.compress(bytes(2**25)))),
     "limit"),
    (b"P6 5000 5000 255\n", "cut off"),
    (b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, 20000, 20000, 1, 24), "limit"),
    (b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, 5000, 5000, 1, 24), "cut off"),
    (png(10**7, 1, 8, 0, bytes(10**7 + 1)), "1000000 pixels a side"),
    (b"GIF89a" + struct.pack("<HHBH6xB4xHHB", 22000, 22000, 0x80, 0, 0x2C, 1, 1, 0)
     + b"\2\2D\1\0;", "limit for a file of 35 bytes"),
], ids=["huge", "empty", "profile", "pnm", "bmp", "short", "wide", "gif"])
def test_bombs_are_refused_in_little_memory_and_time(data, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))

    Path("bomb").write_bytes(data)
    # Where OpenCV loads OpenBLAS, that takes memory for each of its threads.
    assert cause in refusal("bomb", preexec_fn=cap, env={"OPENBLAS_NUM_THREADS": "1"})


def test_an_indexed_tiff_keeps_its_alpha():
    picture = Image.fromarray(photo()).quantize(32).convert("PA")
    picture.putalpha(Image.fromarray(with_alpha(photo())[..., 3]))
    picture.save("a.tif")
    assert_close(decoded("a.tif"), rgba(picture), 1)


@pytest.mark.parametrize("extension", ["ras", "hdr"])
def test_what_only_opencv_knows_is_read_through_it(extension):
    pixels = photo(64, 64)
    light = ((pixels[..., ::-1] / 255 + 0.055) / 1.055) ** 2.4
    path = Path(f"a.{extension}")
    cv2.imwrite(str(path), pixels[..., ::-1] if extension == "ras" else light.astype(np.float32))
    assert np.abs(decoded(path) - rgba(pixels)).mean() <= (0 if extension == "ras" else 1)
    assert "--max-pixels" in refusal(path, "--max-pixels", 4095)
    path.write_bytes(path.read_bytes()[:3000])
    assert "cut off" in refusal(path)
