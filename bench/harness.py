"""Inputs, timing, scores and tables for every suite."""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PALETTIZE = ROOT / "build/palettize"
ICONS = Path("/usr/share/icons/oxygen/base")
SKIMAGE = Path("/usr/lib/python3/dist-packages/skimage/data")
MATE = Path("/usr/share/backgrounds/mate/nature")
STAND_INS = {
    "others": [(SKIMAGE, name) for name in (
        "astronaut.png", "chelsea.png", "coffee.png", "hubble_deep_field.jpg", "ihc.png",
        "motorcycle_left.png", "rocket.jpg")],
    "photos": [(ROOT / "samples", "*.png"), (ROOT / "samples", "*.jpg")],
    "large": [(MATE, "[AB]*.jpg")],
    "screens": [(Path("/usr/share/doc/debian-handbook/html/en-US/images"), "[kx]*e.png")],
}

Command = Sequence[object]


def run(command: Command) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command}: {done.stderr}")
    return done.stdout


def record(*arguments: object) -> Any:
    return json.loads(run([PALETTIZE, *arguments, "--json"]))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Callable[[], object], runs: int = 3) -> float:
    return statistics.median(seconds(work) for _ in range(runs))


def numpy_reconstruct(codebook: Path, labels: Path, picture: Path) -> None:
    cv2.imwrite(str(picture), np.load(codebook)[cv2.imread(str(labels), cv2.IMREAD_UNCHANGED)])


def peak_megabytes(command: Command) -> float:
    return int(run(["/usr/bin/time", "-f", "%M", "-o", "/dev/stdout", *command]).split()[-1]) / 1e3


def ssimulacra2(original: Path, other: Path) -> float:
    """The reference's score, or without it on the PATH, palettize's estimate of it."""
    if shutil.which("ssimulacra2") is None:
        return float(record("compare", original, other)["quality"])
    return float(run(["ssimulacra2", original, other]))


def butteraugli(original: Path, other: Path) -> float:
    return float(run(["butteraugli_main", original, other, "--pnorm", 3]).split()[-1])


def means(rows: Iterable[Sequence[float]]) -> list[float]:
    return [statistics.fmean(column) for column in zip(*rows)]


def table(title: str, *headings: str) -> None:
    print(f"\n### {title}\n")
    row(*headings)
    print("|---" * len(headings) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(duration: float) -> str:
    return f"{1000 * duration:,.1f} ms" if duration < 0.1 else f"{1000 * duration:,.0f} ms"


def race_cells(ours: float, theirs: float) -> list[str]:
    return [ms(ours), ms(theirs), f"{theirs / ours:.1f}x"]


@dataclass
class Bench:
    corpus: Path
    scratch: Path
    every: int

    @property
    def out(self) -> Path:
        """Where timed commands write. It is emptied before each run."""
        return self.scratch / "out"

    def sources(self, group: str) -> list[Path]:
        """The corpus's own files, or where it lacks the group, those that everyone has."""
        if (self.corpus / group).is_dir():
            return sorted((self.corpus / group).iterdir())
        return sorted(path for folder, pattern in STAND_INS[group] for path in folder.glob(pattern))

    @staticmethod
    def icons(side: int) -> list[Path]:
        return sorted(p for p in ICONS.glob(f"{side}x{side}/*/*.png") if not p.is_symlink())

    def images(self, group: str) -> list[Path]:
        """As PNG, which is all that pngquant reads."""
        if group == "icons":
            return self.icons(256)[::24]
        paths = self.sources(group)[::self.every if group == "photos" else 1]
        return [p if p.suffix == ".png" else self.png(p.stem, cv2.imread(str(p))) for p in paths]

    def moderate(self, group: str) -> list[Path]:
        """Less the photographs of 10 MP and more, on which the slowest peers would take hours."""
        return [p for p in self.images(group) if cv2.imread(str(p)).size < 3 * 9e6]

    def png(self, name: str, pixels: Any) -> Path:
        path = self.scratch / f"{name}.png"
        if not path.exists():
            cv2.imwrite(str(path), pixels, [cv2.IMWRITE_PNG_COMPRESSION, 3])
        return path

    def resized(self, megapixels: int) -> Path:
        """The largest photograph, tiled or cropped to a size."""
        largest = max(self.sources("large"), key=lambda p: (p.suffix == ".jpg", p.name))
        pixels = cv2.imread(str(largest))
        side = int((megapixels * 1e6) ** 0.5)
        tiled = cv2.repeat(pixels, *(side // n + 1 for n in pixels.shape[:2]))
        return self.png(f"{megapixels}mp", tiled[:side, :side])

    def clear(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    def race(self, *commands: Command, runs: int = 3) -> list[float]:
        """The median time of each whole command, taking turns."""
        times: list[list[float]] = [[] for _ in commands]
        for _ in range(runs):
            for command, taken in zip(commands, times):
                self.clear()
                taken.append(seconds(lambda: run(command)))
        return [statistics.median(taken) for taken in times]
