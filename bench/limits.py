"""Clips under the limits of chat and web services, beside a grid of rates and widths."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from animations import FFMPEG, ours
from harness import Bench, record, row, run, ssimulacra2, table
from PIL import Image, ImageSequence

LIMITS = (128_000, 500_000, 1_000_000)
GRID_RATES = (20, 10, 5)
GRID_SCALES = (1, 0.75, 0.5, 0.35, 0.25)
GOOD_SCORE = 65
SCORED_FRAME_COUNT = 10


def list_frames(path: Path) -> list[tuple[float, Any]]:
    """Each frame's start in milliseconds, and its BGRA pixels."""
    frames, clock = [], 0.0
    for frame in ImageSequence.Iterator(Image.open(path)):
        frames.append((clock, cv2.cvtColor(np.array(frame.convert("RGBA")), cv2.COLOR_RGBA2BGRA)))
        clock += frame.info["duration"]
    return frames


def score_frames(bench: Bench, source: Path, gif: Path, worst_time: float) -> list[float]:
    """Evenly spaced frames and the estimate's worst, against the source as ffmpeg scales it."""
    frames = list_frames(gif)
    height, width = frames[0][1].shape[:2]
    scaled = bench.scratch / "scaled.apng"
    run([*FFMPEG, "-i", source, "-vf", f"format=rgba,scale={width}:{height}:flags=area",
         "-fps_mode", "passthrough", "-compression_level", 1, scaled])
    references = list_frames(scaled)
    picked = frames[::-(-len(frames) // SCORED_FRAME_COUNT)]
    picked.append(min(frames, key=lambda frame: abs(frame[0] - 1000 * worst_time)))
    scores, paths = [], [bench.scratch / f"{name}.png" for name in ("expected", "actual")]
    for start, pixels in picked:
        reference = [pixels for time, pixels in references if time <= start + 6][-1]
        for path, image in zip(paths, (reference, pixels)):
            cv2.imwrite(str(path), image if reference[..., 3].min() < 255 else image[..., :3])
        scores.append(ssimulacra2(*paths))
    return scores


def find_best_by_hand(source: Path, gif: Path, limit: int, full_width: int) -> str:
    """For each rate, the greatest width with a good estimate."""
    found = []
    for fps in GRID_RATES:
        for scale in GRID_SCALES:
            width = round(scale * full_width)
            try:
                made = record("animate", source, "-fo", gif, "--max-bytes", limit, "--fps", fps,
                              "--width", width, "--dither", "diffusion")  # No other is tried.
            except RuntimeError:
                continue
            if made.get("quality", 100) >= GOOD_SCORE:
                found.append(f"{width} at {fps}")
                break
        if found and width == full_width:
            break
    return ", ".join(found) or "none"


def compare_with_grid(bench: Bench) -> None:
    if not (bench.corpus / "clips").is_dir():
        return
    table("`animate --max-bytes`, with the rate and the width left open", "Clip", "Limit",
          "Chosen width at fps", "SSIMULACRA2", "Worst frame", "Share filled",
          "Time, in default runs", f"Widest in the grid that scores {GOOD_SCORE}")
    gif = bench.scratch / "ours.gif"
    for source in bench.sources("clips"):
        full_width = record("animate", source, "-fo", gif)["width"]
        for limit in LIMITS:
            usual, taken = bench.race(ours(source, gif), ours(source, gif, "--max-bytes", limit))
            made = record("animate", source, "-fo", gif, "--max-bytes", limit)
            scores = score_frames(bench, source, gif, made["worst_time"])
            row(source.stem, f"{limit // 1000} kB",
                f"{made['width']} at {made.get('chosen_fps', 'all')}",
                f"{np.mean(scores[:-1]):.1f}", f"{min(scores):.1f}",
                f"{made['bytes_out'] / limit:.0%}", f"{taken / usual:.1f}",
                find_best_by_hand(source, gif, limit, full_width))
