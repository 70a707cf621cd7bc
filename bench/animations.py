"""Animations against gifski, ffmpeg's palette filters and lossy gifsicle."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import looks
import numpy as np
from harness import (PALETTIZE, ROOT, Bench, Command, ms, peak_megabytes, row, run, seconds,
                     ssimulacra2, table)
from peers import NODE_MODULES
from PIL import Image, ImageSequence

FPS = 20
SCORED_EVERY = 4
GIFSKI = NODE_MODULES / "gifski/bin/debian/gifski"
FFMPEG = ["ffmpeg", "-v", "error", "-y"]


@dataclass
class Clip:
    name: str
    folder: Path

    @property
    def frames(self) -> list[Path]:
        return sorted(self.folder.glob("*.png"))


def clips(bench: Bench) -> list[Clip]:
    """As PNG frames. Without the corpus, a slow zoom into a sample."""
    inputs: dict[str, Command] = {
        "zoom": ["-i", ROOT / "samples/coffee.png", "-vf", "zoompan=zoom+0.003:d=60:s=480x320"]}
    if (bench.corpus / "clips").is_dir():
        inputs = {path.stem: ["-i", path] for path in bench.sources("clips")}
    found = [Clip(name, bench.scratch / name) for name in inputs]
    for clip in found:
        if not clip.folder.exists():
            clip.folder.mkdir()
            run([*FFMPEG, *inputs[clip.name], "-fps_mode", "passthrough", clip.folder / "%03d.png"])
            # The peers ignore the gamma that ffmpeg notes, and the scores would not.
            for path in clip.frames:
                Image.open(path).save(path)
    return found


def shown(gif: Path) -> list[Any]:
    """BGRA, at each beat of the frame rate."""
    frames: list[Any] = []
    clock = 0
    for frame in ImageSequence.Iterator(Image.open(gif)):
        clock += frame.info["duration"]
        pixels = cv2.cvtColor(np.array(frame.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
        frames += [pixels] * (round(clock * FPS / 1000) - len(frames))
    return frames


def luma(pixels: Any) -> Any:
    """Over mid-grey."""
    grey = cv2.cvtColor(pixels[..., :3].astype(np.float32), cv2.COLOR_BGR2GRAY)
    return grey if pixels.shape[2] == 3 else 128 + (grey - 128) * (pixels[..., 3] / np.float32(255))


@dataclass
class Looks:
    size: int
    score: float
    gmsd: float
    ssim: float
    flicker: float


def measure(bench: Bench, clip: Clip, gif: Path) -> Looks:
    frames = shown(gif)
    frames += frames[-1:] * (len(clip.frames) - len(frames))
    pairs = [(luma(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)), luma(frame))
             for path, frame in zip(clip.frames, frames)]
    errors = [cv2.GaussianBlur(after - before, (0, 0), 1) for before, after in pairs]

    def score(index: int) -> list[float]:
        path = bench.scratch / f"shown{index}.png"
        frame = frames[index]
        cv2.imwrite(str(path), frame if frame[..., 3].min() < 255 else frame[..., :3])
        pair = pairs[index]
        return [ssimulacra2(clip.frames[index], path), looks.gmsd(*pair), looks.ssim(*pair)]

    with ThreadPoolExecutor() as pool:
        scores = list(pool.map(score, range(SCORED_EVERY - 1, len(pairs), SCORED_EVERY)))
    mean_score, gmsd, ssim = np.mean(scores, axis=0)
    flicker = float(np.abs(np.diff(errors, axis=0)).mean())
    return Looks(gif.stat().st_size, mean_score, gmsd, ssim, flicker)


def ours(source: Path, gif: Path, *options: object) -> Command:
    return [PALETTIZE, "animate", source, "-qfo", gif, *options]


def gifski(clip: Clip, gif: Path) -> Command:
    # A width keeps it from shrinking large frames.
    return [GIFSKI, "-q", "--fps", FPS, "-W", 10000, "-o", gif, *clip.frames]


def palettegen(clip: Clip, gif: Path) -> Command:
    return [*FFMPEG, "-framerate", FPS, "-i", clip.folder / "%03d.png", "-vf",
            "split[a][b];[a]palettegen[p];[b][p]paletteuse", gif]


def at_equal(curve: list[Looks], loss: Callable[[Looks], float],
             peer: Looks) -> tuple[float, float]:
    """Our bytes and flicker at the peer's loss, as shares of its own. Past the curve's ends, those
    of the nearest end."""
    points = np.log(sorted((loss(each), each.size, each.flicker) for each in curve)).T
    size, flicker = (np.exp(np.interp(np.log(loss(peer)), points[0], y)) for y in points[1:])
    return float(size / peer.size), float(flicker / peer.flicker)


def curve_around(bench: Bench, clip: Clip, source: Path, size: int) -> list[Looks]:
    """Our results at shares of a peer's bytes."""
    gif, curve = bench.scratch / "ours.gif", []
    for share in (0.15, 0.25, 0.4, 0.6, 0.9):
        try:
            # A rate and a width keep the limit from lowering either.
            run(ours(source, gif, "--max-bytes", int(share * size), "--fps", FPS, "--width", 10000))
        except RuntimeError:
            continue
        curve.append(measure(bench, clip, gif))
    return curve


def with_means(rows: dict[str, list[float]], *patterns: str) -> None:
    rows["Geometric mean"] = list(np.exp(np.log(list(rows.values())).mean(axis=0)))
    for name, values in rows.items():
        row(name, *(pattern.format(value) for pattern, value in zip(patterns, values)))


def defaults(bench: Bench) -> None:
    table("`animate` with defaults, from PNG frames", "Clip", "Time", "Speed-up on gifski",
          "On ffmpeg", "Bytes of gifski's", "Of ffmpeg's", "SSIMULACRA2", "gifski's", "ffmpeg's",
          "Flicker of gifski's")
    rows = {}
    for clip in clips(bench):
        gifs = [bench.scratch / f"{name}.gif" for name in ("ours", "gifski", "ffmpeg")]
        times = bench.race(ours(clip.folder, gifs[0]), gifski(clip, gifs[1]),
                           palettegen(clip, gifs[2]))
        a, b, c = (measure(bench, clip, gif) for gif in gifs)
        rows[clip.name] = [1000 * times[0], times[1] / times[0], times[2] / times[0],
                           a.size / b.size, a.size / c.size, a.score, b.score, c.score,
                           a.flicker / b.flicker]
    with_means(rows, "{:.0f} ms", *["{:.1f}x"] * 2, *["{:.0%}"] * 2, *["{:.1f}"] * 3, "{:.0%}")


def equal_looks(bench: Bench) -> None:
    table("Bytes against default gifski for equal looks", "Clip", "Equal SSIMULACRA2",
          "Flicker there", "Equal GMSD", "Flicker there", "Equal SSIM")
    rows = {}
    for clip in clips(bench):
        run(gifski(clip, bench.scratch / "peer.gif"))
        peer = measure(bench, clip, bench.scratch / "peer.gif")
        curve = curve_around(bench, clip, clip.folder, peer.size)
        rows[clip.name] = [*at_equal(curve, lambda each: 100 - each.score, peer),
                           *at_equal(curve, lambda each: each.gmsd, peer),
                           at_equal(curve, lambda each: 1 - each.ssim, peer)[0]]
    with_means(rows, *["{:.0%}"] * 5)


def recompress(bench: Bench) -> None:
    table("Recompressing ffmpeg's GIF, against `gifsicle -O3 --lossy` at its score", "Clip",
          "SSIMULACRA2", "Bytes of gifsicle's")
    rows = {}
    for clip in clips(bench):
        source, gif = bench.scratch / "ffmpeg.gif", bench.scratch / "peer.gif"
        run(palettegen(clip, source))
        run(["gifsicle", "-O3", "--lossy", source, "-o", gif])
        peer = measure(bench, clip, gif)
        curve = curve_around(bench, clip, source, peer.size)
        rows[clip.name] = [peer.score, at_equal(curve, lambda each: 100 - each.score, peer)[0]]
    with_means(rows, "{:.1f}", "{:.0%}")


def measure_long_video(bench: Bench) -> None:
    gif = bench.scratch / "ours.gif"
    table("1280 x 720 from a video", "Frames", "Time", "Peak memory")
    short, video = bench.scratch / "short.mp4", bench.scratch / "long.mp4"
    run([*FFMPEG, "-f", "lavfi", "-i", f"testsrc2=1280x720:r={FPS}:d=3", short])
    for repeats in (1, 100):
        run([*FFMPEG, "-stream_loop", repeats - 1, "-i", short, "-c", "copy", video])
        peaks: list[float] = []
        taken = seconds(lambda: peaks.append(peak_megabytes(ours(video, gif))))
        row(f"{60 * repeats:,}", ms(taken), f"{peaks[0]:.0f} MB")
