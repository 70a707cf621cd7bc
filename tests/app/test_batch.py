import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import (PALETTIZE, QUANTIZE, SAMPLE, add_chunk, assert_close, chunk, photo, ramp,
                     records, refused, rgba, run, save, statuses, tree, with_alpha)

NAMES = ["a.png", "a.jpg", "a.jpg.png", "a", "B.PNG", "B.png", "深/い/ü ñ.JPEG", "-it's \"x\".bmp"]


@pytest.fixture
def folder():
    for number, name in enumerate(NAMES):
        save(f"in/{name}", photo(40 + number, 30), format="PNG")
    Path("in/notes.txt").write_text("P1 is not a picture")
    Path("in/._a.png").write_bytes(b"\0\5\26\7")
    os.mkfifo("in/pipe.png")


def many_copies(count):
    Path("in").mkdir()
    for number in range(count):
        os.symlink(SAMPLE, f"in/{number}.png")


def start_until_output(*arguments):
    process = subprocess.Popen([PALETTIZE, "batch", "in", "-qo", "out", *arguments])
    while not list(Path("out").glob("*.png")):
        assert process.poll() is None
        time.sleep(0.002)
    return process


def test_every_file_gets_its_own_output_and_comes_back(folder):
    assert statuses("in", "-o", "pairs") == {"written": len(NAMES), "not_image": 3}
    run("batch", "pairs", "-o", "back", "--mode", "reconstruct")
    run("batch", "in", "-o", "small", *QUANTIZE)
    widths = {name: Image.open(f"back/{name}").width - 40 for name in tree("back")}
    assert widths == {"a.png": 0, "a.jpg.png": 1, "a.jpg.png.png": 2, "a.image.png": 3, "B.PNG": 4,
                      "B.png": 5, "深/い/ü ñ.JPEG.png": 6, "-it's \"x\".bmp.png": 7}
    assert set(tree("small")) == set(widths)


def test_filters_and_dry_run(folder):
    planned = records("batch", "in", "-o", "out", "--dry-run", "--include", "*.png",
                      "--include", "*.jpeg", "--exclude", "b.*", "--exclude", "い")
    assert sorted(r["input"] for r in planned if r["status"] == "planned") == [
        "in/a.jpg.png", "in/a.png"]
    assert not Path("out").exists()


def test_loops_and_an_output_folder_inside_the_input():
    save("in/sub/a.png")
    os.symlink("..", "in/sub/up")
    os.symlink("../..", "in/sub/above")
    os.symlink("out", "in/shortcut")
    for _ in range(2):
        run("batch", "in", "-fo", "in/out/", *QUANTIZE)
        assert list(tree("in/out")) == ["sub/a.png"]
    original = Path("in/sub/a.png").read_bytes()
    assert "is an input" in run("batch", "in/sub", "-fo", "in/sub", *QUANTIZE, status=1).stderr
    assert Path("in/sub/a.png").read_bytes() == original


def test_an_excluded_file_is_not_overwritten_either():
    save("in/a.jpg")
    original = Path(save("in/a.jpg.png")).read_bytes()
    run("batch", "in", "-fo", "in", "--include", "*.jpg", *QUANTIZE, status=1)
    assert Path("in/a.jpg.png").read_bytes() == original


def test_bad_files_are_listed_and_stop_nothing(folder):
    Path("in/broken.jpg").write_text("<html>")
    os.symlink("nowhere", "in/dangling.png")
    done = run("batch", "in", "-o", "out", status=1)
    assert "in/broken.jpg: not a PNG" in done.stderr and "in/dangling.png" in done.stderr
    assert "8 written, 3 not images, 2 failed" in done.stderr and "saved" in done.stderr
    assert "\033" not in done.stderr
    os.remove("out/a.codebook.npy")
    assert statuses("out", "-o", "back", "--mode", "reconstruct", status=1)["failed"] == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes_to_the_same_files(number):
    many_copies(30)
    process = start_until_output()
    process.send_signal(number)
    assert process.wait() == -number
    partial = tree("out")
    assert len(partial) < 60
    run("batch", "in", "-o", "out", "--resume")
    whole = tree("out")
    assert len(whole) == 60 and len(set(whole.values())) == 2
    if number == signal.SIGINT:
        assert partial.items() <= whole.items()


def test_a_png_that_would_grow_is_passed_through_under_the_same_rules():
    exif = Image.Exif()
    exif.update({0x112: 6, 0x13B: "secret", 0x8825: {1: "N"}})
    save("in/plain.png", ramp())
    tagged = Path(save("in/tagged.png", ramp(), exif=exif, dpi=(300, 300)))
    add_chunk(tagged, chunk(b"tEXt", b"Author\0secret") + chunk(b"prVt", b"secret"))
    tagged.write_bytes(tagged.read_bytes() + b"secret")
    assert statuses("in", "-o", "out", *QUANTIZE) == {"copied": 2}
    assert tree("out")["plain.png"] == tree("in")["plain.png"]
    passed = Image.open("out/tagged.png")
    assert b"secret" not in tree("out")["tagged.png"] and dict(passed.getexif()) == {0x112: 6}
    assert np.array_equal(passed, ramp()) and round(passed.info["dpi"][0]) == 300

    run("batch", "in", "-o", "kept", *QUANTIZE, "--metadata", "keep")
    assert tree("kept") == tree("in")
    assert "2 files grew" in run("batch", "in", "-o", "web", *QUANTIZE, "--palette", "web").stderr
    run("batch", "in", "-o", "few", *QUANTIZE, "-k", 200)
    assert len(Image.open("few/plain.png").getcolors()) == 200


@pytest.mark.parametrize("text", [
    "a.png\n深/い/ü ñ.JPEG", "\ufeffin/a.png\r\n\r\n# two\r\n./in/深/い/ü ñ.JPEG \r\n",
    '"a.png"\n深\\い\\ü ñ.JPEG\na.png\n', "{here}/in/a.png\0in/深/い/ü ñ.JPEG\0",
])
def test_files_from(folder, text):
    listing = text.format(here=os.getcwd()).encode()
    run("batch", "in", "-o", "out", *QUANTIZE, "--files-from", "-", *["-0"] * ("\0" in text),
        input=listing)
    assert set(tree("out")) == {"a.png", "深/い/ü ñ.JPEG.png"}


def test_a_list_cannot_reach_outside(folder):
    Path("list").write_text(f"{save('outside.png')}\n../outside.png\nmissing.png\n")
    assert statuses("in", "-o", "out", "--files-from", "list", status=1) == {"failed": 3}
    Path("list").write_text("a.png\0")
    assert "--null" in refused("batch", "in", "-o", "out", "--files-from", "list")


def test_shards_under_gnu_parallel_equal_one_run(folder):
    run("batch", "in", "-o", "whole")
    command = ["parallel", "-q", PALETTIZE, "batch", "in", "-qo", "parts", "--shard", "{}/3"]
    subprocess.run([*command, ":::", "1", "2", "3"], check=True, env={**os.environ, "HOME": "."})
    assert tree("parts") == tree("whole")
    assert 0 < statuses("in", "-o", "one", "--shard", "0/3")["written"] < len(NAMES)


def test_a_shared_palette_is_the_same_in_every_file():
    save("in/a.png")
    save("in/b.png", with_alpha(255 - photo()))
    run("batch", "in", "-o", "out", "--shared-palette", "-k", 12)
    codebook = np.load("out/a.codebook.npy")
    assert np.array_equal(codebook, np.load("out/b.codebook.npy")) and codebook.shape == (12, 4)
    run("batch", "out", "-o", "back", "--mode", "reconstruct")
    assert_close(rgba("back/a.png").mean((0, 1)), rgba("in/a.png").mean((0, 1)), 8)


def test_a_terminal_gets_a_progress_bar():
    many_copies(2000)
    ours, theirs = pty.openpty()
    process = subprocess.Popen([PALETTIZE, "batch", "in", "-o", "out"], stderr=theirs,
                               stdout=subprocess.DEVNULL)
    shown = os.read(ours, 200)
    process.terminate()
    process.wait()
    assert b"/s, " in shown and b" left" in shown


@pytest.mark.parametrize("target", [["--in-place"], ["-o", "out"]])
def test_a_png_that_already_fits_loses_nothing(target):
    run("quantize", save("a.png", photo(200, 150)), "-o", "in/a.png", "--quality", 70,
        "--effort", "max")
    before = rgba("in/a.png")
    run("batch", "in", *target, "--mode", "quantize", "--max-bytes",
        Path("in/a.png").stat().st_size)
    assert_close(rgba("in/a.png" if "--in-place" in target else "out/a.png"), before)


@pytest.mark.parametrize("options, found", [
    ([], []), (["--include", "*.png"], []), (["--include", "*/*"], []),
    (["--include", ".art"], [".art/b.png", "sub/.art/c.png"]),
    (["--include", ".art/*.png", "--include", "*.png"], [".art/b.png"]),
    (["--files-from", "-"], [".git/lfs/d.png"]),
])
def test_hidden_folders_need_naming(options, found):
    for name in ("sub/a.png", ".art/b.png", "sub/.art/c.png", ".git/lfs/d.png", ".art/.git/e.png"):
        save(f"in/{name}")
    done = records("batch", "in", "-o", "out", *options, input=b".git/lfs/d.png")
    assert sorted(r["input"][3:] for r in done if r["input"] != "in/sub/a.png") == found


def test_in_place_touches_only_the_projects_own_images():
    for name in ("a.png", ".git/lfs/objects/b.png", "sub/node_modules/c.png", "cache/5f3e"):
        save(f"in/{name}", format="PNG")
    before = tree("in")
    run("batch", "in", "--in-place", *QUANTIZE)
    assert [name for name, data in tree("in").items() if data != before[name]] == ["a.png"]
    run("batch", "in", "--in-place", *QUANTIZE, "--include", "node_modules")
    assert tree("in")["sub/node_modules/c.png"] == tree("in")["a.png"]


def test_labels_are_no_pictures_under_any_name():
    run("compress", save("in/a.png", np.full((9, 9, 3), 200, np.uint8)), "--codebook", "in/c.npy",
        "--labels", "in/map.png")
    assert statuses("in", "-o", "out", *QUANTIZE)["not_image"] == 2
    assert run("palette", "in").stdout == b"#c8c8c8 100.0%\n"


def test_originals_beside_their_pairs_are_never_reconstructed_over():
    original = Path(save("t/a.png")).read_bytes()
    save("t/b.jpg")
    run("batch", "t", "-o", "t")
    for _ in range(2):
        done = run("batch", "t", "-fo", "t", "--mode", "reconstruct", status=1)
        assert "t/a.png: is an input" in done.stderr and "1 written" in done.stderr
        assert Path("t/a.png").read_bytes() == original


def test_outputs_among_their_inputs_are_not_converted_again():
    save("t/a.bmp")
    for _ in range(2):
        run("batch", "t", "-o", "t", *QUANTIZE, "--resume")
        assert set(tree("t")) == {"a.bmp", "a.bmp.png"}


def test_nothing_lands_on_an_input_or_on_another_output():
    save("in/x/a.png")
    save("in/y/a.png", photo(20, 20))
    arguments = ["batch", "in", "-fo", "out", *QUANTIZE]
    assert "is the output for in/x/a.png" in refused(*arguments, "--report", "out/x/a.png")
    assert "is an input" in refused(*arguments, "--exclude", "y", "--report", "in/y/a.png")
    Path("out/x").mkdir(parents=True)
    os.symlink("x", "out/y")
    assert "out/y/a.png: is the output for in/x/a.png" in run(*arguments, status=1).stderr
    assert Image.open("out/x/a.png").width == 48
