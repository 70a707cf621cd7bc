"""Dithering to given palettes, against Pillow's Floyd-Steinberg."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from harness import Bench, means, row, seconds, table
from PIL import Image
from sizes import quantized


def blurred_error(result: Any, original: Any) -> float:
    error = np.array(result.convert("RGB"), float) - np.array(original)
    return float(np.sqrt(np.mean(cv2.GaussianBlur(error, (0, 0), 1.5) ** 2)))


def errors(bench: Bench, path: Path, mode: str, palette: str) -> list[float]:
    """Pillow's, diffusion's and the search's, and its seconds per megapixel."""
    picture = Image.open(path).convert(mode).convert("RGB")
    source = bench.png(f"{path.stem}-{mode}", np.array(picture)[..., ::-1])
    diffused = Image.open(quantized(bench, source, "diffused.png", "--palette", palette))
    taken = seconds(lambda: quantized(bench, source, "searched.png", "--palette", palette,
                                      "--effort", "max"))
    results = picture.quantize(palette=diffused), diffused, Image.open(
        bench.scratch / "searched.png")
    return [*(blurred_error(result, picture) for result in results),
            taken * 1e6 / (picture.width * picture.height)]


def halftones(bench: Bench) -> None:
    table("RMS error after a blur of 1.5 pixels", "Palette", "Pillow", "Diffusion",
          "`--effort max`", "Less than Pillow's", "Its time per MP")
    inks = bench.corpus.parent / "cases/look/six-inks.hex"
    for name, palette, mode in [("bw", "bw", "L"), ("gray4", "gray4", "L"),
                                *([("Six inks", str(inks), "RGB")] if inks.exists() else [])]:
        peer, diffused, searched, taken = means(
            errors(bench, path, mode, palette) for path in bench.images("photos"))
        row(name, f"{peer:.2f}", f"{diffused:.2f}", f"{searched:.2f}", f"{1 - searched / peer:.0%}",
            f"{taken:.2f} s")
