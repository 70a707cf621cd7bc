"""Throughput and scaling of `batch`."""

import os
import shutil
from pathlib import Path

from harness import (ICONS, PALETTIZE, Bench, Command, median_seconds, ms, peak_megabytes,
                     race_cells, row, run, table)


def batch(bench: Bench, folder: Path) -> Command:
    return [PALETTIZE, "batch", folder, "-qo", bench.out, "--mode", "quantize"]


def throughput(bench: Bench) -> None:
    table("`batch` against one single-threaded pngquant per core", "Folder", "palettize",
          "pngquant", "Speed-up")
    photos = bench.scratch / "photo-sources"
    photos.mkdir()
    for photo in bench.images("photos"):
        shutil.copy(photo, photos)
    for name, source, per_process in (("photos", photos, 1), ("icons", ICONS, 50)):
        # pngquant writes beside its inputs, so both work on a copy, in which links are files.
        folder = shutil.copytree(source, bench.scratch / name)
        count = len(list(folder.rglob("*.png")))
        script = ('find "$1" -name "*.png" ! -name "*-fs8.png" -print0 |'
                  'OMP_NUM_THREADS=1 xargs -0 -P "$2" -n "$3" pngquant -f')
        peer = ["sh", "-c", script, "sh", folder, os.cpu_count(), per_process]
        ours = [*batch(bench, folder), "--exclude", "*-fs8.png"]
        row(f"{count:,} {name}", *race_cells(*bench.race(ours, peer, runs=3 if count < 99 else 1)))


def scaling(bench: Bench) -> None:
    table("Scaling of `batch`", "Input", "Time", "Peak memory")

    def measure(images: list[Path]) -> tuple[float, str]:
        folder = bench.scratch / "links"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for number, image in enumerate(images):
            (folder / f"{number}.png").symlink_to(image)
        [taken] = bench.race(batch(bench, folder), runs=1)
        bench.clear()
        return taken, f"{peak_megabytes(batch(bench, folder)):.0f} MB"

    icons = sorted(ICONS.glob("64x64/apps/*.png"))[:50]
    for count in (1000, 10000):
        taken, peak = measure(icons * (count // len(icons)))
        row(f"{count:,} icons", f"{1000 * taken / count:.2f} ms per file", peak)
    for megapixels, count in ((10, 1), (100, 1), (100, 4)):
        taken, peak = measure([bench.resized(megapixels)] * count)
        row(f"{count} x {megapixels} MP", f"{1000 * taken / megapixels / count:.0f} ns per pixel",
            peak)


def reruns(bench: Bench) -> None:
    table("Running `batch --mode quantize` again", "Folder", "First run", "Nothing to do", "Share")
    icons = sorted(p for p in ICONS.glob("16x16/*/*.png") if not p.is_symlink())
    for name, images in (("10,000 icons of 16 x 16", (icons * 20)[:10000]),
                         ("photos", bench.images("photos"))):
        folder = bench.scratch / "rerun"
        shutil.rmtree(folder, ignore_errors=True)
        for number, image in enumerate(images):
            (folder / str(number // 100)).mkdir(parents=True, exist_ok=True)
            shutil.copy(image, folder / str(number // 100) / f"{number}.png")
        command = [*batch(bench, folder), "--resume"]
        [first] = bench.race(command)
        again = median_seconds(lambda: run(command))
        row(name, ms(first), ms(again), f"{100 * again / first:.1f}%")
