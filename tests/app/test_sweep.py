"""Seeded combinations of options: exit 0 only with a valid output that obeys every option."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import clips
import numpy as np
import pytest
from PIL import Image
from support import PALETTIZE, photo, ramp, rgba, run, save, with_alpha

INKS = ["#000000", "#ffffff", "#ff0000", "#0000ff", "#00ff00"]
VALUES = {
    "colors": [2, 5, 16, 200], "method": ["kmeans", "meanshift"], "effort": ["fast", "max"],
    "goal": ["squared", "visible"], "seed": [7], "keep": ["#123456"], "bits": [444],
    "sort": ["light", "hue", "share"], "alpha": ["binary", "flatten"], "background": ["#0000ff"],
    "init": ["kmeans++", "random", "mean"], "restarts": [2], "max-iter": [3], "tolerance": [0.1],
    "distance": ["manhattan", 3], "weights": ["3,4,2"], "color-space": ["oklab", "lab", "srgb"],
    "bandwidth": [60], "quantile": [0.2], "assign": ["votes"], "palette": [",".join(INKS)],
    "dither": ["none", "diffusion", "atkinson", "bayer8", "blue-noise"], "dither-strength": [0.5],
    "dot-gamma": [2.2], "quality": [40, 80], "min-quality": [20], "max-bytes": [1500, "1M"],
    "smooth": ["3,12"], "min-region": [4], "width": [20, 500], "height": [14], "cover": [None],
    "fps": [10], "start": [0.1], "duration": [0.2], "loop": [3], "lossless": [None],
    "metadata": ["keep", "strip"], "threads": [1], "channel-order": ["rgb"],
    "crop": ["30x20+5+4"], "rotate": [90, 180], "resample": ["area", "nearest"], "speed": [0.5, 2],
    "bounce": [None], "hold": [0.5],
}
# They need files or an input of their own, and have their own tests.
NOT_SWEPT = {"help", "output", "format", "json", "quiet", "force", "check", "stats", "report",
             "in-place", "regions", "masks", "mask", "device-palette", "frame", "max-pixels"}
# The manual's rules: each of the first options excludes each of the second.
K_MEANS = "init restarts max-iter tolerance distance weights color-space"
EXCLUSIONS = [
    ("quality", "max-bytes goal"), ("max-bytes", "goal"), ("bandwidth", "quantile"),
    ("palette", "keep bits sort method"), ("method", K_MEANS),
    ("assign", "dither quality max-bytes"), ("min-region", "dither dither-strength dot-gamma"),
    ("dot-gamma", "dither color-space"),
]
NEEDS = {"bandwidth": {"method": "meanshift"}, "quantile": {"method": "meanshift"},
         "assign": {"method": "meanshift"}, "cover": {"width": 20, "height": 14}}


def list_offered(command):
    help_text = run(command, "--help").stdout.decode()
    return set(re.findall(r"^  (?:-\w,)?--([a-z-]+)", help_text, re.MULTILINE))


def choose_options(generator, offered):
    while True:
        names = generator.sample(sorted(offered), generator.randint(1, 4))
        options = {name: generator.choice(VALUES[name]) for name in names}
        for name in names:
            options.update(NEEDS.get(name, {}))
        if "lossless" in options:
            return {"lossless": None}
        if not any(first in options and set(others.split()) & set(options)
                   for first, others in EXCLUSIONS):
            return options


def make_input(generator, is_clip):
    if is_clip:
        frames = generator.choice([clips.ball, clips.pan, clips.sticker])()
        clips.write_apng("in.png", clips.posterised(frames) if generator.random() < 0.3 else frames)
    elif generator.random() < 0.2:
        Image.fromarray(photo()).quantize(12).save("in.png")
    else:
        save("in.png", generator.choice([photo(), with_alpha(photo()), ramp(), photo()[..., 1]]))


def check_output(path, options, record):
    frames, delays = clips.in_pillow(path)
    pixels = np.array(frames)
    visible = {tuple(pixel) for pixel in pixels[pixels[..., 3] > 0]}
    source_size = (30, 20) if "crop" in options else Image.open("in.png").size
    source_size = source_size[::-1] if options.get("rotate") == 90 else source_size
    assert record["bytes_out"] == os.path.getsize(path) <= (
        1500 if options.get("max-bytes") == 1500 else 10**6)
    assert pixels.shape[2:0:-1] == (record["width"], record["height"])
    if "cover" in options:
        assert pixels.shape[2:0:-1] == (20, 14)
    elif "width" in options or "height" in options:
        assert pixels.shape[2] <= options.get("width", np.inf)
        assert pixels.shape[1] <= options.get("height", np.inf)
    elif "max-bytes" not in options:
        assert pixels.shape[2:0:-1] == source_size
    if "colors" in options and not {"bandwidth", "quantile"} & set(options):
        assert len(visible) <= options["colors"]
    if "palette" in options:
        assert {"#%02x%02x%02x" % pixel[:3] for pixel in visible} <= set(INKS)
    if "bits" in options:
        assert not (np.array(list(visible))[:, :3] % 17).any()
    if "alpha" in options:
        assert set(np.unique(pixels[..., 3])) <= {255, 0 if options["alpha"] == "binary" else 255}
    if "lossless" in options:
        assert np.array_equal(pixels[0], rgba("in.png"))
    quality = record.get("quality", 100)
    assert quality >= options.get("min-quality", -np.inf)
    assert quality >= options.get("quality", -np.inf) or "out of reach" in str(record["notes"])
    if "duration" in options and len(frames) > 1:
        passes = 2 if "bounce" in options else 1
        assert sum(delays) <= passes * 200 / options.get("speed", 1) + 1000 * options.get("hold", 0)
    if "hold" in options and len(frames) > 1:
        assert delays[-1] > 500


@pytest.mark.parametrize("seed", range(int(os.environ.get("PALETTIZE_SWEEPS", 4))))
def test_every_combination_is_obeyed_or_misses_a_limit(seed):
    generator = random.Random(seed)
    offered = {command: list_offered(command) - NOT_SWEPT for command in ("quantize", "animate")}
    assert offered["quantize"] == set(VALUES)
    for _ in range(40):
        is_clip = generator.random() < 0.35
        command = "animate" if is_clip else "quantize"
        make_input(generator, is_clip)
        options = choose_options(generator, offered[command])
        extension = generator.choice(["png", "webp"] + ["gif"] * (
            "lossless" not in options and options.get("metadata") != "keep"))
        words = [f"--{name}" if value is None else f"--{name}={value}"
                 for name, value in options.items()]
        output = Path(f"out.{extension}")
        output.unlink(missing_ok=True)
        done = subprocess.run([PALETTIZE, command, "in.png", "-o", output, "--json", *words],
                              capture_output=True, text=True)
        record = json.loads(done.stdout)
        print(command, output, *words, done.stdout)
        if done.returncode == 0:
            check_output(output, options, record)
        else:
            assert record["code"] in ("too_many_bytes", "low_quality") and not output.exists()
