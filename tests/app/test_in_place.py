"""In place, a file loses a little colour precision, once, and nothing else."""

import os
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from support import (PALETTIZE, QUANTIZE, add_chunk, assert_close, chunk, chunks, photo, ramp,
                     records, rgba, run, save, statuses, tree, with_alpha)

IN_PLACE = ["in", *QUANTIZE, "--in-place"]


def reasons(*options):
    return {r["input"][3:]: r.get("reason") for r in records("batch", *IN_PLACE, *options)}


def noise(*shape):
    return np.random.default_rng(1).integers(0, 256, shape, np.uint8)


def save_sprite(path):
    """Its table is unsorted, with doubles and unused entries."""
    sprite = Image.fromarray(photo(96, 64)[..., 1] // 8)
    sprite.putpalette(noise(20, 3).repeat(2, axis=0).tobytes())
    Path(path).parent.mkdir(exist_ok=True)
    sprite.save(path, compress_level=0, transparency=bytes([255, 0, 90]))


def test_only_pngs_are_replaced_and_they_keep_their_permissions_and_times():
    save("in/a.png")
    save("in/b.jpg")
    run("quantize", "in/a.png", "-k", 4, "-o", "in/small.png")
    os.symlink("a.png", "in/0-link.png")
    os.chmod("in/a.png", 0o604)
    os.utime("in/a.png", (1000, 2000))
    before = tree("in")
    assert statuses(*IN_PLACE) == {"written": 1, "unchanged": 1, "not_image": 1}
    after = tree("in")
    assert len(after["a.png"]) < len(before["a.png"]) and Path("in/0-link.png").is_symlink()
    assert (after["b.jpg"], after["small.png"]) == (before["b.jpg"], before["small.png"])
    assert (os.stat("in/a.png").st_mode & 0o777, os.stat("in/a.png").st_mtime) == (0o604, 2000)


@pytest.mark.parametrize("options", [
    "", "--quality 80", "--max-bytes 3k", "-k 8", "--palette web", "--effort max", "--bits 444",
    "--shared-palette", "--shared-palette -k 12", "--shared-palette --quality 60",
    "--palette web -k 7", "--sort share",
    "--metadata strip", "--alpha flatten", "--method meanshift --bandwidth 12 -k 4",
])
def test_a_second_run_changes_no_byte(options):
    save("in/a.png", photo(120, 80))
    save("in/b.png", with_alpha(255 - photo(90, 60)))
    save("in/grey.png", photo(120, 80)[..., 0], compress_level=0)
    add_chunk(save("in/ramp.png", ramp()), chunk(b"tEXt", b"Title\0Ramp"))
    save("in/small.png", 255 - photo(24, 20)[..., ::-1])
    save_sprite("in/sprite.png")
    before = tree("in")
    run("batch", *IN_PLACE, *options.split())
    once = tree("in")
    assert once != before
    run("batch", *IN_PLACE, *options.split())
    assert tree("in") == once


def test_files_that_come_later_take_the_same_shared_palette():
    save("in/a.png", photo(90, 60))
    run("batch", *IN_PLACE, "--shared-palette", "-k", 32)
    save("in/b.png", photo(120, 80)[..., ::-1])
    run("batch", *IN_PLACE, "--shared-palette", "-k", 32)
    assert dict(chunks("in/a.png"))[b"PLTE"] == dict(chunks("in/b.png"))[b"PLTE"]


def test_what_would_lose_more_is_left_with_its_reason():
    Path("in").mkdir()
    cv2.imwrite("in/depth.png", photo()[..., 0].astype(np.uint16) * 7)
    run("compress", save("outside/a.png"), "--codebook", "c.npy", "--labels", "in/map.png")
    os.chmod(save("in/locked.png"), 0o444)
    os.link(save("twin.png"), "in/twin.png")
    os.symlink("../outside/a.png", "in/link.png")
    os.symlink("../outside", "in/folder")
    os.symlink(Path(save("in/.git/annex/a.png")).relative_to("in"), "in/annexed.png")
    save("in/moving.png", save_all=True, append_images=[Image.fromarray(255 - photo())], duration=5)
    add_chunk(save("in/layers.png"), chunk(b"mkTS", b"layers"))
    smooth = cv2.resize(noise(12, 12, 3), (200, 200), interpolation=cv2.INTER_CUBIC)
    save("in/colourful.png", smooth)
    before = tree(".")
    found = reasons()
    assert tree(".") == before
    for name, reason in {
        "depth.png": "16 bits", "map.png": "labels", "locked.png": "read-only",
        "twin.png": "hard links", "link.png": "out of the folder", "folder": "out of the folder",
        "annexed.png": "passed over", "moving.png": "too short", "layers.png": "mkTS",
        "colourful.png": "under 70",
    }.items():
        assert reason in found[name]
    assert b"locked.png: left unchanged, as it is read-only" in run("batch", *IN_PLACE).stdout
    assert reasons("--max-bytes", "1M")["colourful.png"].endswith("under 70")
    assert reasons("--min-quality", 20)["colourful.png"] is None


@pytest.mark.parametrize("options", [[], ["--quality", 30], ["-k", 256], ["--max-bytes", "1M"]])
def test_numbers_survive_in_indexed_and_greyscale_files(options):
    def numbers(name):
        return np.array(Image.open(f"in/{name}.png"))

    save_sprite("in/sprite.png")
    mask = photo(96, 64)[..., 0] // 40
    save("in/grey.png", mask, compress_level=0, transparency=2)
    save("in/bits.png", mask > 2, compress_level=0)
    save("in/shadow.png", np.dstack([mask, mask * 9]), compress_level=0)
    save("in/three.png", np.dstack([mask] * 3), compress_level=0)
    save("in/four.png", np.dstack([mask] * 3 + [mask * 0 + 255]), compress_level=0)
    names = ["sprite", "grey", "bits", "shadow"]
    before = {name: (numbers(name), chunks(f"in/{name}.png")[:-2]) for name in names}
    assert statuses(*IN_PLACE, *options) == {"written": 6}
    for name in names:
        assert np.array_equal(numbers(name), before[name][0])
        assert chunks(f"in/{name}.png")[:-2] == before[name][1]
    assert np.array_equal(numbers("three"), mask) and np.array_equal(numbers("four"), mask)
    assert np.array_equal(rgba("in/three.png"), rgba(mask))


@pytest.mark.parametrize("options, colours", [
    (["-k", 4], 4), (["--palette", "gray4"], 4), (["--max-bytes", 900], 31)])
def test_a_limit_applies_to_them_too(options, colours):
    save_sprite("in/sprite.png")
    save("in/grey.png", photo(96, 64)[..., 0])
    run("batch", *IN_PLACE, *options)
    for name in ("in/sprite.png", "in/grey.png"):
        assert len(Image.open(name).getcolors()) <= colours + 1
        assert "--max-bytes" not in options or os.stat(name).st_size <= 900


def test_the_profile_and_all_metadata_survive():
    subprocess.run(["vips", "icc_transform", save("source.png", photo(120, 80)), "p3.png", "p3",
                    "--input-profile", "srgb"], check=True)
    stored = np.array(Image.open("p3.png"))
    stored[:20, :20], stored[:20, 20:40] = (255, 0, 0), (240, 0, 0)  # One red, in sRGB.
    exif = Image.Exif()
    exif.update({0x112: 6, 0x8298: "Copyright"})
    path = Path(save("in/a.png", stored, exif=exif, dpi=(144, 72),
                     icc_profile=Image.open("p3.png").info["icc_profile"]))
    # Some versions of draw.io wrote their chunk with a wrong checksum.
    diagram = chunk(b"zTXt", b"mxGraphModel\0\0" + zlib.compress(b"<mxfile/>"))[:-1] + b"?"
    add_chunk(path, chunk(b"tIME", struct.pack(">HBBBBB", 2020, 1, 2, 3, 4, 5)))
    path.write_bytes(path.read_bytes()[:-12] + chunk(b"tEXt", b"Copyright\0Ours") + diagram
                     + chunk(b"IEND", b"") + b"trailer")
    before = [found for found in chunks(path) if found[0] not in (b"IHDR", b"IDAT")]
    assert "are sRGB" in reasons("--palette", "web")["a.png"]
    assert statuses(*IN_PLACE) == {"written": 1}
    assert [c for c in chunks(path) if c[0] not in (b"IHDR", b"PLTE", b"IDAT")] == before
    assert path.read_bytes().endswith(diagram + chunk(b"IEND", b"") + b"trailer")

    run("batch", *IN_PLACE, "--metadata", "strip")
    assert [kind for kind, _ in chunks(path)] == [
        b"IHDR", b"iCCP", b"pHYs", b"eXIf", b"PLTE", b"IDAT", b"IEND"]
    assert dict(Image.open(path).getexif()) == {0x112: 6}
    assert_close(rgba(path)[2:18, 2:38], rgba(stored)[2:18, 2:38], 2)


def test_chunks_that_name_samples_follow_the_new_table():
    pixels = with_alpha(photo(96, 64) // 64 * 64)
    pixels[..., 3] = (pixels[..., 3] > 99) * 255
    pixels[pixels[..., 3] == 0] = 0
    add_chunk(save("in/a.png", pixels, compress_level=0), chunk(b"sBIT", bytes([5, 6, 5, 8]))
              + chunk(b"bKGD", struct.pack(">3H", 1, 2, 3)) + chunk(b"iDOT", bytes(28)))
    run("batch", *IN_PLACE)
    found = dict(chunks("in/a.png"))
    assert list(found) == [b"IHDR", b"sBIT", b"PLTE", b"tRNS", b"bKGD", b"IDAT", b"IEND"]
    assert found[b"sBIT"] == bytes([5, 6, 5])
    assert found[b"PLTE"][3 * found[b"bKGD"][0]:][:3] == bytes([1, 2, 3])
    assert_close(rgba("in/a.png"), rgba(pixels))


def test_two_runs_at_once_equal_one_and_clear_what_a_kill_left():
    for number in range(12):
        save(f"in/{number}.png", photo(100 + number, 80))
    shutil.copytree("in", "alone")
    Path(f"in/.palettize-{'0' * 16}-{'1' * 16}").write_text("half a file")
    command = [PALETTIZE, "batch", *IN_PLACE, "-q", "--quality", "75"]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in "ab"]] == [0, 0]
    run("batch", "alone", *IN_PLACE[1:], "--quality", 75)
    assert tree("in") == tree("alone")


@pytest.mark.parametrize("role", ["palette", "mask"])
def test_the_runs_own_palette_or_mask_is_left_alone(role):
    save("in/a.png")
    before = Path(save("in/given.png", photo() // 64 * 64)).read_bytes()
    assert reasons(f"--{role}", "in/given.png", "-k", 2) == {
        "a.png": None, "given.png": f"it is the {role}"}
    assert Path("in/given.png").read_bytes() == before


def test_a_grey_diagram_in_true_colour_takes_a_quality_once():
    greys = np.dstack([photo(200, 150)[..., 1]] * 3)
    sizes = []
    for options in ([], ["--quality", 75]):
        save("a.png", greys)
        run("quantize", "a.png", "--in-place", *options)
        sizes.append(Path("a.png").stat().st_size)
    assert sizes[1] < 0.7 * sizes[0]
    first = Path("a.png").read_bytes()
    run("quantize", "a.png", "--in-place", "--quality", 75)
    assert Path("a.png").read_bytes() == first
