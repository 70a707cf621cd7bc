"""What a conversion must not lose, and when the original will do."""

import json
import os
import re
import shutil
import struct
import subprocess
import time
from pathlib import Path

import clips
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import (PALETTIZE, QUANTIZE, add_chunk, chunk, photo, ramp, records, refused, rgba,
                     run, save, tree, with_alpha)

IN_PLACE = ["batch", "in", *QUANTIZE, "--in-place"]
MIRROR = ["-o", "out", *QUANTIZE, "--copy-rest", "--resume"]


def read_frames(path):
    return np.array([np.array(frame.convert("RGBA"))
                     for frame in ImageSequence.Iterator(Image.open(path))])


@pytest.mark.parametrize("options", [[], ["-k", 16], ["--max-bytes", 900], ["--alpha", "binary"]])
def test_varied_colours_under_alpha_0_stay_in_place(options):
    texture = with_alpha(photo(96, 64))
    save("in/still.png", texture, compress_level=0)
    clips.animation("in/moving.png", [texture, texture[::-1].copy()])
    clips.animation("in/moving.webp", [texture, texture[::-1].copy()], exact=True)
    before = {name: read_frames(f"in/{name}") for name in tree("in")}
    run(*IN_PLACE, *options)
    once = tree("in")
    assert all(np.array_equal(read_frames(f"in/{name}"), before[name])
               for name in ("still.png", "moving.png"))
    run(*IN_PLACE, *options)
    assert tree("in") == once
    run(*IN_PLACE, "--keep", "#0000")
    assert Image.open("in/still.png").mode == "P"


def test_an_animations_one_colour_under_alpha_0_stays_in_place():
    frames = clips.sticker()
    for frame in frames:
        frame[frame[..., 3] == 0] = (255, 0, 255, 0)
    clips.write_apng("in/a.png", frames)
    assert records(*IN_PLACE)[0]["status"] == "written"
    shown = read_frames("in/a.png")
    assert {tuple(pixel) for pixel in shown[shown[..., 3] == 0]} == {(255, 0, 255, 0)}


@pytest.mark.parametrize("delay", [0, 10])
@pytest.mark.parametrize("extension", ["gif", "png", "webp"])
def test_delays_that_browsers_ignore_stay_in_place(extension, delay):
    Path("in").mkdir()
    clips.animation(f"in/a.{extension}", clips.ball(), duration=[delay] + [50] * 7)
    before = tree("in")
    assert "too short" in records(*IN_PLACE, "--max-bytes", 3000)[0]["reason"]
    assert tree("in") == before


def test_the_default_colour_count_keeps_the_quality_floor():
    save("in/a.png", photo(96, 64))
    assert "under 70" in records(*IN_PLACE, "-k", 256, "--bits", 222)[0]["reason"]


def test_a_second_source_replaces_nothing_without_force():
    for name, width in (("first", 48), ("second", 40)):
        save(f"{name}/a.png", photo(width))
        save(f"{name}/same.png")
    run("batch", "first", *MIRROR)
    before = tree("out")
    assert "another input directory" in run("batch", "second", *MIRROR, status=1).stderr
    os.remove("second/same.png")
    run("batch", "second", *MIRROR, status=1)
    assert tree("out") == before
    run("batch", "second", *MIRROR, "--force")
    assert Image.open("out/a.png").width == 40


def test_an_unmounted_disk_deletes_no_output():
    save("disk/a.png")
    save("site/b.png")
    os.symlink("../disk", "site/photos")
    command = ["batch", "site", *MIRROR, "--include", "*", "--include", "photos"]
    run(*command)
    before = tree("out")
    assert set(before) == {"b.png", "photos/a.png"}
    os.rename("disk", "elsewhere")
    assert "site/photos" in run(*command, status=1).stderr
    assert tree("out") == before
    shutil.rmtree("site")
    os.mkdir("site")
    assert "no files" in run(*command, status=1).stderr
    assert tree("out") == before


def test_deleting_the_output_directory_during_a_run_is_a_failure():
    save("in/a.png")
    os.mkfifo("list")
    # The run opens its record, and then waits for the list.
    process = subprocess.Popen([PALETTIZE, "batch", "in", "-o", "out", "--files-from", "list"],
                               stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 30
    while not Path("out/.palettize-record").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    shutil.rmtree("out")
    Path("list").write_text("a.png")
    assert "out: it was deleted" in process.communicate()[1] and process.returncode == 1


@pytest.mark.parametrize("options", [["--quality", 60], ["--quality", 60, "--format", "webp"],
                                     ["--max-bytes", "1M"], ["-k", 256]], ids=str)
def test_batch_does_not_quantize_an_indexed_png_again(options):
    save("in/a.png", photo(96, 64))
    run(*IN_PLACE, "--quality", 80)
    [record] = records("batch", "in", "-o", "out", *QUANTIZE, *options)
    assert np.array_equal(rgba(record["outputs"][0]), rgba("in/a.png"))
    [record] = records("batch", "in", "-o", "small", *QUANTIZE, "--max-bytes", 2000)
    assert record["action"] == "converted" and record["bytes_out"] <= 2000


def test_a_file_without_a_table_needs_a_known_one():
    save("a.png")
    for options in ([], ["-k", 4], ["--palette", "web", "-k", 4]):
        assert "--palette" in refused("quantize", "a.png", "-o", "a.bin", *options)
    run("quantize", "a.png", "-o", "indexed.png")
    run("quantize", "indexed.png", "-o", "a.bin")
    assert Path("a.bin").read_bytes() == Image.open("indexed.png").tobytes()
    assert "codes" in refused("quantize", "a.png", "-o", "a.webp", "--palette", "bw",
                              "--device-palette", "1,0", status=2)


@pytest.mark.parametrize("options", [[], ["--quality", 70], ["--lossless"]], ids=str)
def test_an_animation_in_a_batch_keeps_its_format_and_name_and_does_not_grow(options):
    Path("in").mkdir()
    clips.animation("in/a.gif", clips.pan())
    clips.animation("in/b.webp", clips.pan(), lossless=False, quality=30)
    clips.animation("in/c.apng", clips.pan(), format="PNG")
    run("batch", "in", "-o", "out", *QUANTIZE, *options)
    assert set(tree("out")) == set(tree("in"))
    for name, data in tree("in").items():
        assert len(tree("out")[name]) <= len(data)
        assert Image.open(f"out/{name}").format == Image.open(f"in/{name}").format
        assert Image.open(f"out/{name}").n_frames == 8
    run("batch", "in", "-o", "webp", *QUANTIZE, "--format", "webp")
    assert "a.gif.webp" in tree("webp")


@pytest.mark.parametrize("quality", [50, 80, 90, 99])
@pytest.mark.parametrize("extension", ["png", "gif", "webp"])
def test_quality_is_never_both_larger_and_worse(extension, quality):
    few_colours = photo(96, 64) // 128 * 128
    for pixels in (ramp(), few_colours, with_alpha(photo(96, 64))):
        source = save("a.png", pixels, optimize=True)
        [found], [plain] = (records("quantize", source, "-fo", f"b.{extension}", *options)
                            for options in (["--quality", quality], []))
        plain["quality"] = records("compare", source, f"b.{extension}")[0]["quality"]
        assert found["exact"] or found["bytes_out"] < found["bytes_in"] or extension != "png"
        assert (found["bytes_out"] <= plain["bytes_out"]
                or found.get("quality", 100) >= plain["quality"])
        # Colours are given up only for a tenth of the bytes.
        if plain["exact"] and not found["exact"]:
            assert found["bytes_out"] < 0.91 * plain["bytes_out"]


def test_combinations_that_were_refused():
    source = clips.folder(clips.pan())
    run("animate", source, "-o", "a.gif", "--method", "meanshift")
    run("batch", source, "-o", "out", *QUANTIZE, "--method", "meanshift", "--shared-palette")
    run("batch", source, *QUANTIZE, "--in-place", "--report", "r.html")
    assert Path("r.html").read_text().count("<img") == 16
    noise = np.random.default_rng(0).integers(0, 256, (3, 64, 64, 3), np.uint8)
    [record] = records("animate", clips.folder(list(noise)), "-o", "b.gif", "--palette",
                       "#00f,#f00", "--dither", "none", "--max-bytes", "10M")
    assert record["quality"] < -100


@pytest.mark.parametrize("name", ["deflate.png", "content.png", "content.jpg"])
def test_a_damaged_profile_is_reported_as_lost(name):
    if name == "deflate.png":
        add_chunk(save(name, ramp() // 128), chunk(b"iCCP", b"x\0\0junk"))
    else:
        save(name, ramp() // 128, icc_profile=b"not a profile" * 20)
    [record] = records("quantize", name, "-o", "out.webp")
    assert record["lost"] == ["profile"] and not record["exact"] and "profile" in record["notes"][0]


def test_nothing_gets_past_the_pixel_limit():
    message = refused("quantize", save("a.png"), "-o", "b.png", "--cover", "--width", 900_000,
                      "--height", 900_000)
    assert "a.png" in message and "--max-pixels" in message
    clips.animation("a.gif", clips.ball())
    data = Path("a.gif").read_bytes()
    Path("a.gif").write_bytes(data[:6] + struct.pack("<HH", 15000, 15000) + data[10:])
    for command in (["animate", "a.gif", "-o", "b.gif"], ["quantize", "a.gif", "-o", "b.gif"]):
        assert "--max-pixels" in refused(*command, timeout=20)


@pytest.mark.parametrize("frames", [clips.sticker(), clips.posterised(clips.sticker())],
                         ids=["lossy", "few colours"])
def test_an_animations_figures_count_the_alpha_that_a_gif_rounds(frames):
    clips.write_apng("a.png", frames)
    [made] = records("animate", "a.png", "-o", "a.gif", "--min-quality", 0)
    [compared] = records("compare", "a.png", "a.gif")
    for key in ("psnr", "quality", "least_quality"):
        assert made[key] == pytest.approx(compared[key], abs=0.01)


def test_figures_describe_what_was_written():
    for frames in (clips.pan(), clips.sticker()):
        assert records("animate", clips.folder(frames), "-fo", "a.gif", "-k", 16)[0]["colors"] == 16
    save("sprite.png", with_alpha(photo()))
    [implied], [asked] = (records("quantize", "sprite.png", "-fo", "a.bmp", *options)
                          for options in ([], ["--alpha", "flatten"]))
    assert implied["psnr"] == asked["psnr"] and implied["lost"] == ["alpha"]

    run("quantize", save("dots.png"), "-o", "bw.png", "--palette", "bw", "--report", "r.html")
    black = 100 * np.mean(np.array(Image.open("bw.png")) == 0)
    assert f"{black:.1f}%" in Path("r.html").read_text()


@pytest.mark.parametrize("options", [[], ["--format", "gif"], ["--width", 100]], ids=str)
def test_the_contact_sheet_has_the_commands_figures(options):
    Path("in").mkdir()
    shutil.copy(Path(__file__).parents[2] / "samples/rocket.jpg", "in")
    command = ["batch", "in", "-o", "out", *QUANTIZE, "--resume", "--report", "r.html", *options]
    [record] = records(*command)
    for _ in ("written", "skipped"):
        shown = re.search(r'"PSNR" data-value="([^"]+)', Path("r.html").read_text())[1]
        assert float(shown) == pytest.approx(record["psnr"], abs=0.005)
        run(*command)


@pytest.mark.parametrize("arguments, status, code", [
    (["quantize", "missing.png", "-o", "b.png"], 1, "file_system"),
    (["quantize", "a.png", "-o", "b.png", "-k", "many"], 2, "usage"),
    (["quantize", "a.png", "-o", "b.png", "--max-bytes", 9], 1, "too_many_bytes"),
    (["palette", "a.png", "empty.png"], 1, "cut_off"), (["nonsense"], 2, "usage"),
    (["compress", "empty.png", "--check"], 1, "cut_off")])
def test_with_json_a_failure_is_json_too(arguments, status, code):
    save("a.png")
    Path("empty.png").touch()
    done = run(*arguments, "--json", status=status)
    failure = json.loads(done.stdout)
    assert (failure["status"], failure["code"]) == ("failed", code)
    assert failure["error"] in done.stderr


def test_the_help_opens_with_the_everyday_options():
    sections = run("quantize", "--help").stdout.decode().split("\n\n")
    assert sections[2].startswith("Everyday options:")
    assert {"--output", "--quality", "--max-bytes"} <= set(re.findall(r"--[a-z-]+", sections[2]))
