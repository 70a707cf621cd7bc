"""The other commands, and the C++ and Python interfaces."""

import json
import math
import statistics
from pathlib import Path

import cv2
import numpy as np
import palettize
from harness import (PALETTIZE, ROOT, Bench, means, median_seconds, ms, numpy_reconstruct,
                     race_cells, row, run, table)

RECONSTRUCT_RUNS = 7


def palettes(bench: Bench) -> None:
    table("Mapping to a 64-colour palette against ImageMagick's `-remap`", "Images", "Dither",
          "palettize", "ImageMagick", "Speed-up")
    palette, result = bench.scratch / "palette.png", bench.out / "result.png"
    run([PALETTIZE, "palette", *bench.sources("photos"), "-k", 64, "-fo", palette])
    for group, step, runs in (("photos", 3, 3), ("large", 2, 1)):
        for dither, name in (("none", "None"), ("diffusion", "FloydSteinberg")):
            row(group, dither, *race_cells(*means(bench.race(
                [PALETTIZE, "quantize", p, "--palette", palette, "--dither", dither, "-qo", result],
                ["convert", p, "-dither", name, "-remap", palette, result], runs=runs)
                for p in bench.images(group)[::step])))

    table("`palette` against decoding alone", "Images", "`palette`", "Our decoder and start-up",
          "Time ratio", "cv2.imread", "Time ratio")
    pixel = bench.png("black", np.zeros((1, 1, 3), np.uint8))
    for group in ("photos", "large"):
        whole, start, decode, opencv = means(
            [*bench.race([PALETTIZE, "palette", p], [PALETTIZE, "palette", pixel]),
             median_seconds(lambda: palettize.read_image(p)),
             median_seconds(lambda: cv2.imread(str(p)))] for p in bench.sources(group))
        row(group, ms(whole), ms(decode + start), f"{whole / (decode + start):.2f}x", ms(opencv),
            f"{whole / opencv:.2f}x")


def against_libimagequant(image: Path, colours: int, dither: bool, runs: int) -> list[float]:
    command = [ROOT / "build/bench/bench_in_memory", image, colours, int(dither), runs]
    sides = json.loads(run(command)).values()
    return [s["seconds"] for s in sides] + [10 * math.log10(255**2 / s["mse"]) for s in sides]


def in_memory(bench: Bench) -> None:
    table("In memory at K = 256 against libimagequant", "Images", "Dither", "C++", "libimagequant",
          "Speed-up", "Python", "PSNR", "libimagequant's")
    groups = {"2-3 MP": bench.moderate("large"), "24 MP": [bench.resized(24)]}
    for name, images in groups.items():
        for dither, function in ((False, palettize.compress), (True, palettize.quantize)):
            ours, theirs, *psnr = means(against_libimagequant(p, 256, dither, 3) for p in images)
            arrays = map(palettize.read_image, images)
            python = statistics.fmean(median_seconds(lambda: function(a, 256)) for a in arrays)
            row(name, "yes" if dither else "no", *race_cells(ours, theirs), ms(python),
                *(f"{value:.2f} dB" for value in psnr))

    table("Shares of a default `quantize`, without start-up", "Images", "Decoding",
          "Palette and labels", "Deflate")
    result = bench.out.with_suffix(".png")

    def stages(image: Path) -> list[float]:
        pixels = palettize.read_image(image)
        arrays = palettize.quantize(pixels)
        return [median_seconds(lambda: palettize.read_image(image)),
                median_seconds(lambda: palettize.quantize(pixels)),
                median_seconds(lambda: palettize.save(*arrays, result, force=True))]

    for group in ("photos", "large", "screens"):
        parts = means(map(stages, bench.sources(group)))
        row(group, *(f"{part / sum(parts):.0%}" for part in parts))


def reconstruct(bench: Bench) -> None:
    table("`reconstruct` to PNG against NumPy with cv2", "Images", "K", "palettize", "NumPy",
          "Speed-up", "Bytes")
    pair = bench.scratch / "codebook.npy", bench.scratch / "labels.png"
    ours, theirs = bench.out / "ours.png", bench.scratch / "theirs.png"

    def measure(image: Path, colours: int) -> list[float]:
        names = ["--codebook", pair[0], "--labels", pair[1]]
        run([PALETTIZE, "compress", image, "-fk", colours, *names])
        [taken] = bench.race([PALETTIZE, "reconstruct", *pair, "-qo", ours], runs=RECONSTRUCT_RUNS)
        script = median_seconds(lambda: numpy_reconstruct(*pair, theirs), RECONSTRUCT_RUNS)
        return [taken, script, ours.stat().st_size, theirs.stat().st_size]

    for group in ("photos", "large"):
        for colours in (16, 256):
            a, b, size, peer_size = means(measure(p, colours) for p in bench.images(group))
            row(group, colours, *race_cells(a, b), f"{size / peer_size:.0%}")
