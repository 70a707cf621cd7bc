"""The pictures in docs/images, from the project's own samples."""

import math
from pathlib import Path

from harness import PALETTIZE, ROOT, Bench, means, record, run
from matplotlib.figure import Figure
from PIL import Image
from pngquant import measure, ours, theirs

IMAGES = ROOT / "docs/images"


def draw_curve(bench: Bench, samples: list[Path]) -> None:
    scores = (50, 60, 70, 80, 85)
    series = {
        "pngquant, 32 to 256 colours": [
            [theirs(bench, p, colours) for p in samples] for colours in (32, 64, 128, 256)],
        "palettize --quality": [[ours(bench, p, "--quality", q) for p in samples] for q in scores],
        "palettize --quality --effort max": [
            [ours(bench, p, "--quality", q, "--effort", "max") for p in samples] for q in scores],
    }
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, settings in series.items():
        points = []
        for commands in settings:
            results = [measure(bench, p, command, False) for p, command in zip(samples, commands)]
            points.append(means((result.size / 1000, result.score) for result in results))
        axes.plot(*zip(*points), marker="o", label=name)
    axes.set(xlabel="Mean size (kB)", ylabel="Mean SSIMULACRA2", xlim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(bench.scratch / "curve.png")
    run([PALETTIZE, "quantize", bench.scratch / "curve.png", "-fo", IMAGES / "curve.png"])


def draw_crops(bench: Bench, sample: Path) -> None:
    peer, half = bench.scratch / "peer.png", bench.scratch / "half.png"
    run(["pngquant", 64, "-fo", peer, sample])
    limit = peer.stat().st_size // 2
    run([PALETTIZE, "quantize", sample, "--max-bytes", limit, "--effort", "max", "-fo", half])
    box, zoom = (170, 60, 280, 190), 3
    size = (box[2] - box[0]) * zoom, (box[3] - box[1]) * zoom
    sheet = Image.new("RGB", (3 * size[0], size[1]))
    for place, path in enumerate((sample, peer, half)):
        sheet.paste(Image.open(path).crop(box).resize(size, Image.NEAREST), (place * size[0], 0))
        print(path.name, path.stat().st_size, record("compare", sample, path)["quality"])
    sheet.save(IMAGES / "crops.png", optimize=True)


def draw_animation(bench: Bench) -> None:
    picture = Image.open(ROOT / "samples/rocket.jpg")
    frames = [bench.scratch / f"rocket{i}.png" for i in range(30)]
    for i, frame in enumerate(frames):
        cut = 1 - math.cos(2 * math.pi * i / len(frames))
        box = (60 * cut, 40 * cut, picture.width - 60 * cut, picture.height - 40 * cut)
        picture.resize((210, 140), Image.BICUBIC, box).save(frame)
    print(run([PALETTIZE, "animate", *frames, "--fps", 15, "--width", 210, "--max-bytes", "150k",
               "-fo", IMAGES / "rocket.gif"]))


def draw(bench: Bench) -> None:
    samples = sorted((ROOT / "samples").glob("*.png"))
    draw_animation(bench)
    draw_curve(bench, samples)
    draw_crops(bench, ROOT / "samples/astronaut.png")
    print(run([PALETTIZE, "quantize", ROOT / "samples/coffee.png", "--quality", 75, "--effort",
               "max", "-fo", IMAGES / "coffee-75.png"]))
