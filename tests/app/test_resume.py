"""--resume as an incremental build, with a fresh run as the oracle."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import (PALETTIZE, QUANTIZE, RECORD, ROOT, photo, records, refused, run, save,
                     statuses, tree)

RESUME = ["in", "-o", "out", "--resume"]


@pytest.fixture(autouse=True)
def pictures(in_scratch_folder):
    for number, name in enumerate(["a.png", "b.jpg", "sub/c.png"]):
        save(f"in/{name}", photo(90 + number, 60))


def redone(*options):
    """The inputs that a resumed run writes, after which the tree has to equal a fresh run's."""
    done = records("batch", *RESUME, *options)
    shutil.rmtree("fresh", ignore_errors=True)
    run("batch", "in", "-o", "fresh", *options)
    assert tree("out") == tree("fresh")
    assert Path("out", RECORD).read_bytes() == Path("fresh", RECORD).read_bytes()
    return sorted(r["input"][3:] for r in done if r["status"] in ("written", "copied"))


def cut_short(path, size):
    Path(path).write_bytes(Path(path).read_bytes()[:size])


@pytest.mark.parametrize("options, output", [
    (QUANTIZE, "a.png"), ([], "a.labels.png"), (["--format", "npy"], "a.codebook.npy")])
def test_exactly_what_is_stale_is_redone(options, output):
    run("batch", "in", "-o", "out", *options)
    os.utime("in/a.png", (1, 1))
    assert redone(*options, "--threads", 1, "--effort", "normal") == []
    save("in/sub/c.png", photo(50, 50))
    save("in/d.png")
    assert redone(*options) == ["d.png", "sub/c.png"]
    for size in (0, 3, 150, -1):
        cut_short(f"out/{output}", size)
        assert redone(*options) == ["a.png"]
    cut_short(f"out/{output}", 150)
    save("in/a.png", photo(70, 70))
    assert redone(*options) == ["a.png"]
    os.remove(f"out/{output}")
    assert redone(*options) == ["a.png"]
    assert len(redone(*options, "-k", 5)) == 4


def test_a_change_of_the_same_size_and_time_is_seen():
    save("in/a.bmp")
    run("batch", *RESUME)
    before = os.stat("in/a.bmp")
    save("in/a.bmp", 255 - photo())
    os.utime("in/a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone() == ["a.bmp"]


def test_palettes_count_by_their_colours():
    Path("p.hex").write_text("000000\nffffff\n")
    run("batch", *RESUME, "--palette", "p.hex")
    assert redone("--palette", "bw") == []
    Path("p.hex").write_text("000000\nff8000\n")
    assert len(redone("--palette", "p.hex")) == 3
    assert len(redone("--shared-palette")) == 3
    assert redone("--shared-palette") == []
    save("in/d.png", 255 - photo())
    assert len(redone("--shared-palette")) == 4


def test_outputs_that_the_options_no_longer_give_are_removed():
    run("batch", *RESUME)
    assert len(redone(*QUANTIZE, "--format", "gif")) == 3
    assert statuses(*RESUME, *QUANTIZE, "--max-bytes", 30, status=1) == {"failed": 3, "removed": 3}
    assert not list(Path("out").iterdir())


def test_an_output_outlives_its_input():
    run("batch", *RESUME)
    before = tree("out")
    os.remove("in/a.png")
    Path("in/b.jpg").write_text("damaged")
    assert statuses(*RESUME, "-f", status=1) == {"orphaned": 2, "failed": 1, "skipped": 1}
    assert tree("out") == before


@pytest.mark.parametrize("labels", ["png", "npy"])
def test_an_edited_output_is_replaced_only_with_force(labels):
    run("batch", *RESUME, "--format", labels)
    np.save("out/a.codebook.npy", np.load("out/a.codebook.npy")[:5])
    os.remove(f"out/a.labels.{labels}")
    before = tree("out")
    error = run("batch", *RESUME, "--format", labels, status=1).stderr
    assert "a.codebook.npy: was edited" in error and "--force" in error and tree("out") == before
    assert redone("--format", labels, "--force") == ["a.png"]


def test_an_output_with_no_record_is_adopted_only_if_it_is_right():
    run("batch", "in", "-o", "out", *QUANTIZE)
    error = run("batch", "in", "-o", "out", *QUANTIZE, status=1).stderr
    assert error.index("already exists") < error.index("--resume") < error.index("--force")
    os.remove(f"out/{RECORD}")
    Path("out/a.png").write_bytes(b"")
    assert statuses(*RESUME, *QUANTIZE, status=1) == {"skipped": 2, "failed": 1}
    assert "--force" in run("batch", *RESUME, *QUANTIZE, "-k", 3, status=1).stderr
    assert Path("out/a.png").read_bytes() == b""
    os.remove("out/a.png")
    assert redone(*QUANTIZE, "-k", 3) == ["a.png"]


def test_reconstruction_follows_both_halves_of_a_pair():
    run("batch", "in", "-o", "pairs", "--format", "npy")
    arguments = ["pairs", "-o", "back", "--mode", "reconstruct", "--allow-edited-codebook"]
    run("batch", *arguments)
    np.save("pairs/a.codebook.npy", 255 - np.load("pairs/a.codebook.npy"))
    assert statuses(*arguments, "--resume") == {"written": 1, "skipped": 2}


def test_shards_and_whole_runs_at_once_share_the_record():
    for number in range(24):
        save(f"in/{number}.png", photo(60 + number, 60))
    shards = ["1/3", "2/3", "3/3", "1/1", "1/2"]
    processes = [subprocess.Popen([PALETTIZE, "batch", *RESUME, "-q", "--shard", shard])
                 for shard in shards]
    assert [process.wait() for process in processes] == [0] * len(shards)
    assert redone() == []
    assert len(redone("-k", 3)) == 27


def test_the_record_names_no_file_and_survives_damage():
    run("batch", *RESUME)
    text = Path("out", RECORD).read_text()
    assert "png" not in text and "sub" not in text
    Path("out", RECORD).write_text(text + "\n1 i 0123\n\0\0\0")
    assert len(redone("-k", 3)) == 3
    Path("out", RECORD).write_text("\n2 something new")
    assert "version 2 needs a newer" in refused("batch", *RESUME)


def test_a_frozen_version_1_record_opens():
    shutil.copytree(ROOT / "tests/fixtures/record-v1", "out", ignore=shutil.ignore_patterns("*.md"))
    assert redone(*QUANTIZE) == ["a.png", "b.jpg", "sub/c.png"]


def test_a_resumed_report_lists_every_file():
    run("batch", *RESUME, "--report", "r.html")
    first = Path("r.html").read_text()
    run("batch", *RESUME, "--report", "r.html")
    second = Path("r.html").read_text()
    assert second.count("<img") == 6
    assert second.replace("skipped", "written")[:-25] == first[:-25]
    Path("r.html").write_text("My notes" + second)
    assert "already exists" in refused("batch", *RESUME, "--report", "r.html")
