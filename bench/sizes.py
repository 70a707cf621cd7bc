"""Bytes for equal looks against pngquant, and the faults that scores miss."""

import shutil
from pathlib import Path
from typing import Any

import cv2
import looks
import numpy as np
from harness import PALETTIZE, Bench, butteraugli, means, ms, record, row, run, ssimulacra2, table
from pngquant import mean, measure, ours, theirs


def losses(image: Path, result: Path) -> Any:
    """The logarithms of the bytes, and of the loss by SSIMULACRA2, luma SSIM and GMSD."""
    a, b = looks.luma(image), looks.luma(result)
    values = [100 - ssimulacra2(image, result), 1 - looks.ssim(a, b), looks.gmsd(a, b)]
    return np.log([result.stat().st_size, *np.maximum(values, 1e-6)])


def quantized(bench: Bench, image: Path, name: str, *options: object) -> Path:
    run([PALETTIZE, "quantize", image, "-qfo", bench.scratch / name, *options])
    return bench.scratch / name


def peer_result(bench: Bench, image: Path, colours: int) -> tuple[Path, float]:
    """pngquant's file, and its quality as palettize estimates it."""
    peer = bench.scratch / "peer.png"
    run(["pngquant", colours, "-fo", peer, image])
    return peer, max(record("compare", image, peer)["quality"], 0)


def equal_losses(bench: Bench, image: Path, effort: str) -> list[float]:
    """The peer's bytes, ours at each of its losses, and both files' butteraugli at equal score."""
    peer, quality = peer_result(bench, image, 64)
    wanted, points, distances = losses(image, peer), [], [butteraugli(image, peer)]
    for target in (100 - (100 - quality) * 0.75, quality):
        result = quantized(bench, image, "ours.png", "--quality", target, "--effort", effort)
        points.append(losses(image, result))
    fine, coarse = points
    # Along the line through both results, though not far beyond them.
    way = np.clip((wanted - coarse)[1:] / np.minimum((fine - coarse)[1:], -1e-3), -1, 2)
    return [np.exp(wanted[0]), *np.exp(coarse[0] + way * (fine[0] - coarse[0])),
            butteraugli(image, result), *distances]


def photographs(bench: Bench) -> None:
    table("Bytes against `pngquant 64` for equal looks", "Images", "Effort", "Equal SSIMULACRA2",
          "Equal SSIM", "Equal GMSD", "butteraugli", "pngquant's")
    for group in ("photos", "others"):
        for effort in ("max", "normal"):
            peer, *rest = means(equal_losses(bench, image, effort) for image in bench.images(group))
            row(group, effort, *(f"{size / peer:.0%}" for size in rest[:3]),
                *(f"{distance:.2f}" for distance in rest[3:]))


def graphics(bench: Bench) -> None:
    table("`--quality` set to the score of `pngquant 64`", "Images", "Effort", "Bytes",
          "SSIMULACRA2", "pngquant's", "SSIM", "pngquant's", "GMSD", "pngquant's")
    for group in ("screens", "icons"):
        for effort in ("max", "normal"):
            pairs = []
            for image in bench.images(group):
                peer, quality = peer_result(bench, image, 64)
                own = quantized(bench, image, "ours.png", "--quality", quality, "--effort", effort)
                pairs.append(np.exp([losses(image, own), losses(image, peer)]).T)
            size, score, ssim, gmsd = np.mean(pairs, axis=0)
            row(group, effort, f"{size[0] / size[1]:.0%}", *(f"{100 - v:.1f}" for v in score),
                *(f"{1 - v:.4f}" for v in ssim), *(f"{v:.4f}" for v in gmsd))


def equal_colours(bench: Bench) -> None:
    table("`--effort max` at equal K, on the photos", "K", "SSIMULACRA2", "pngquant's",
          "butteraugli", "pngquant's", "Bytes", "Time")
    for colours in (16, 256):
        photos = bench.images("photos")
        a = mean([measure(bench, p, ours(bench, p, "-k", colours, "--effort", "max"), True)
                  for p in photos])
        b = mean([measure(bench, p, theirs(bench, p, colours), True) for p in photos])
        row(colours, f"{a.score:.1f}", f"{b.score:.1f}", f"{a.butteraugli:.2f}",
            f"{b.butteraugli:.2f}", f"{a.size / b.size:.0%}", ms(a.seconds))


def webp(bench: Bench) -> None:
    table("WebP against our own PNG at `--quality 75`, on the photos", "Effort", "Bytes", "Worst")
    for effort in ("max", "normal"):
        sizes = [[quantized(bench, p, name, "--quality", 75, "--effort", effort).stat().st_size
                  for name in ("ours.webp", "ours.png")] for p in bench.images("photos")]
        ours, png = means(sizes)
        row(effort, f"{ours / png:.0%}", f"{max(a / b for a, b in sizes):.0%}")


def bands(bench: Bench) -> None:
    cases = bench.corpus.parent / "cases/look"
    if not cases.is_dir():
        return
    table("Bands, as steps in levels", "Picture", "pngquant", "Default", "`--quality 80`",
          "`--quality 70`")
    targets: list[list[str]] = [[], ["--quality", "80"], ["--quality", "70"]]
    for name, area in (("gradient", np.s_[:]), ("shadow", np.s_[505:]), ("fade", np.s_[:, 320:])):
        image = cases / f"{name}.png"
        steps = [looks.step(image, peer_result(bench, image, 256)[0], area)]
        for options in targets:
            steps.append(looks.step(image, quantized(bench, image, "ours.png", *options), area))
        row(name, *(f"{step:.1f}" for step in steps))


def estimates(bench: Bench) -> None:
    if shutil.which("ssimulacra2") is None:
        return
    table("The estimate against SSIMULACRA2, on icons at `--quality 80` tiled into sheets", "Side",
          "Mean difference", "Greatest")
    for side in (16, 22, 32, 64, 128):
        errors = []
        for icon in bench.icons(side)[::60]:
            result = quantized(bench, icon, "ours.png", "--quality", 80)
            sheets = [bench.scratch / f"sheet{i}.png" for i in range(2)]
            for source, sheet in zip((icon, result), sheets):
                pixels = cv2.imread(str(source), cv2.IMREAD_UNCHANGED)
                cv2.imwrite(str(sheet), cv2.repeat(pixels, 384 // side, 384 // side))
            errors.append(abs(record("compare", icon, result)["quality"] - ssimulacra2(*sheets)))
        row(side, f"{np.mean(errors):.1f}", f"{max(errors):.1f}")
