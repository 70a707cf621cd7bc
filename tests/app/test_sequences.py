"""Seeded sequences of edits, option changes, kills and reruns, against a fresh run."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import PALETTIZE, QUANTIZE, photo, ramp, run, save, tree, with_alpha

NAMES = ["a.png", "b.png", "a.bmp", "a.bmp.png", "c.jpg", "sub/d.png", "sub/deep/e.png"]
OPTIONS = ["", "-k 7", "--quality 60", "--max-bytes 1500", "--min-quality 88", "--shared-palette",
           "--shared-palette -k 20", "--palette gray4", "--effort fast"]


def edit_input(chance, folder="in"):
    pixels = np.roll(photo(chance.randint(40, 90), 50), chance.randint(0, 2), axis=2)
    name = chance.choice(NAMES)
    kinds = [pixels, pixels, ramp(), pixels[..., 0]] + [with_alpha(pixels)] * name.endswith("png")
    save(f"{folder}/{name}", chance.choice(kinds))


def status_of(*arguments):
    done = subprocess.run([PALETTIZE, "batch", "-q", *arguments], capture_output=True, text=True)
    assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, done.stderr
    return done.returncode


def kill_midway(chance, *arguments):
    """SIGKILL, just as a thread is about to make one of the calls that change the disk."""
    call = chance.choice(["/^rename", "write", "fsync", "/^unlink"])
    subprocess.run(["strace", "-fo", "/dev/null", "-e", f"trace={call}", "-e",
                    f"inject={call}:signal=KILL:when={chance.randint(1, 5)}",
                    PALETTIZE, "batch", "-q", *arguments], capture_output=True)


def damage_output(chance):
    if outputs := [name for name in sorted(tree("out")) if ".palettize-" not in name]:
        path = Path("out", chance.choice(outputs))
        if chance.random() < 0.5:
            path.unlink()
        else:
            path.write_bytes(path.read_bytes()[:chance.choice([0, 60])])


@pytest.mark.parametrize("seed", range(int(os.environ.get("PALETTIZE_SEEDS", 6))))
def test_a_resumed_tree_equals_a_fresh_one(seed):
    chance = random.Random(seed)
    mirror = seed % 2 == 1
    modes = ([[*QUANTIZE, "--copy-rest", "--format", name] for name in ("png", "png", "webp")]
             if mirror else [QUANTIZE, [*QUANTIZE, "--format", "gif"], [], ["--format", "npy"]])
    for _ in range(6):
        edit_input(chance)
    options = modes[0]
    for _ in range(10):
        for step in chance.choices(["edit", "options", "damage", "kill", "delete"], k=4):
            if step == "edit":
                edit_input(chance)
            elif step == "options":
                options = [*chance.choice(modes), *chance.choice(OPTIONS).split()]
            elif step == "damage":
                damage_output(chance)
            elif step == "kill":
                kill_midway(chance, "in", "-o", "out", chance.choice(["--resume", "-f"]), *options)
            elif mirror:
                Path("in", chance.choice(NAMES)).unlink(missing_ok=True)
        shutil.rmtree("fresh", ignore_errors=True)
        expected = status_of("in", "-o", "fresh", *options)
        assert status_of("in", "-o", "out", "--resume", *options) == expected
        assert tree("out") == tree("fresh"), options
        assert status_of("in", "-o", "out", "--check", *options) == expected


@pytest.mark.parametrize("seed", range(int(os.environ.get("PALETTIZE_SEEDS", 6)) // 2))
def test_killed_runs_in_place_end_as_one_whole_run_does(seed):
    chance = random.Random(seed)
    for _ in range(8):
        for _ in range(4):
            edit_input(chance)
        options = [*QUANTIZE, "--in-place", *chance.choice(OPTIONS).split()]
        shutil.rmtree("fresh", ignore_errors=True)
        shutil.copytree("in", "fresh")
        expected = status_of("fresh", *options)
        kill_midway(chance, "in", *options)
        for _ in range(2):
            assert status_of("in", *options) == expected
            assert tree("in") == tree("fresh"), options
        run("batch", "in", *options, "--check", status=expected)
