"""Time against pngquant, and both tools' results with their defaults."""

from dataclasses import astuple, dataclass
from pathlib import Path

import cv2
from harness import (ICONS, PALETTIZE, Bench, Command, butteraugli, means, ms, peak_megabytes,
                     race_cells, row, run, ssimulacra2, table)


@dataclass
class Result:
    seconds: float
    size: float
    score: float
    butteraugli: float


def ours(bench: Bench, image: Path, *options: object) -> Command:
    return [PALETTIZE, "quantize", image, "-qo", bench.out / "result.png", *options]


def theirs(bench: Bench, image: Path, colours: int = 256) -> Command:
    return ["pngquant", colours, "-o", bench.out / "result.png", image]


def measure(bench: Bench, image: Path, command: Command, with_butteraugli: bool) -> Result:
    [taken] = bench.race(command, runs=1)
    result = bench.out / "result.png"
    distance = butteraugli(image, result) if with_butteraugli else 0
    return Result(taken, result.stat().st_size, ssimulacra2(image, result), distance)


def mean(results: list[Result]) -> Result:
    return Result(*means(astuple(result) for result in results))


def defaults(bench: Bench) -> None:
    table("`quantize` against pngquant, both with defaults", "Images", "palettize", "pngquant",
          "Speed-up", "Least speed-up", "SSIMULACRA2", "pngquant's", "Bytes")
    for group in ("photos", "large", "screens"):
        times, a, b = [], [], []
        for image in bench.images(group):
            commands = ours(bench, image), theirs(bench, image)
            times.append(bench.race(*commands, runs=1 if group == "large" else 3))
            a.append(measure(bench, image, commands[0], False))
            b.append(measure(bench, image, commands[1], False))
        row(group, *race_cells(*means(times)), f"{min(t[1] / t[0] for t in times):.1f}x",
            f"{mean(a).score:.1f}", f"{mean(b).score:.1f}", f"{mean(a).size / mean(b).size:.0%}")

    table("Small and large jobs", "Job", "palettize", "pngquant", "Ratio")
    pixel = bench.png("pixel", cv2.imread(str(bench.images("photos")[0]))[:1, :1])
    row("One pixel (start-up)",
        *race_cells(*bench.race(ours(bench, pixel), theirs(bench, pixel), runs=101)))
    icons = sorted(ICONS.glob("64x64/apps/*.png"))[::4]
    row("64 x 64 icons", *race_cells(*means(
        bench.race(ours(bench, icon), theirs(bench, icon)) for icon in icons)))
    for megapixels in (10, 24, 100):
        image, peaks = bench.resized(megapixels), []
        for command in (ours(bench, image), theirs(bench, image)):
            bench.clear()
            peaks.append(peak_megabytes(command))
        row(f"Peak memory, {megapixels} MP", *(f"{peak:.0f} MB" for peak in peaks),
            f"{peaks[1] / peaks[0]:.1f}x")


def searches(bench: Bench) -> None:
    table("Searches at normal effort against pngquant with its defaults", "Images", "pngquant",
          "`--quality 80`", "Speed-up", "`--max-bytes`", "Speed-up", "Share of the limit")
    for group in ("photos", "large", "screens", "icons"):
        times, fills = [], []
        for image in bench.images(group):
            bench.clear()
            run(ours(bench, image, "--quality", 70))
            limit = (bench.out / "result.png").stat().st_size * 6 // 5
            times.append(bench.race(theirs(bench, image), ours(bench, image, "--quality", 80),
                                    ours(bench, image, "--max-bytes", limit),
                                    runs=1 if group == "large" else 3))
            fills.append([(bench.out / "result.png").stat().st_size / limit])
        peer, *own = means(times)
        row(group, ms(peer), *(cell for t in own for cell in (ms(t), f"{peer / t:.1f}x")),
            f"{means(fills)[0]:.0%}")
