"""Every kind of job on many kinds of input, through each interface, beside the nearest peer."""

import functools
import statistics
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import palettize
from harness import (ICONS, PALETTIZE, ROOT, Bench, median_seconds, ms, numpy_reconstruct, row, run,
                     table)
from peers import fit_sklearn
from skimage.metrics import structural_similarity

WORST_SHOWN = 8
# Larger inputs run once, and without the peers that would need minutes or many gigabytes.
MOST_REPEATED_MEGAPIXELS = 5


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    megapixels: float

    @property
    def is_huge(self) -> bool:
        return self.megapixels > MOST_REPEATED_MEGAPIXELS

    @property
    def runs(self) -> int:
        return 1 if self.is_huge else 3


@dataclass(frozen=True)
class Peer:
    """A shell command, which gets the image as $1 and writes into the folder $2."""

    name: str
    script: str
    takes_huge: bool = True


def pngquant(options: str = "", takes_huge: bool = True) -> Peer:
    return Peer(f"pngquant {options}".strip(), f'exec pngquant {options} -fo "$2/a.png" "$1"',
                takes_huge)


DEFAULT = pngquant()
UNDITHERED = pngquant("--nofs 16")
THOROUGH = pngquant("--speed 1", takes_huge=False)
REMAP = Peer("convert -remap", 'exec convert "$1" -dither FloydSteinberg -remap netscape: '
             '"$2/a.png"')
INKS = "#191e21,#e8e8e8,#efde44,#b21318,#2157ba,#125f20"


@dataclass(frozen=True)
class Job:
    command: str
    peer: Peer
    options: dict[str, Any] = field(default_factory=dict)
    format: str = "png"

    @property
    def flags(self) -> list[str]:
        flags = [word for key, value in self.options.items() for word in (f"--{key}", str(value))]
        return flags if self.format == "png" else [*flags, "--format", self.format]

    @property
    def name(self) -> str:
        return " ".join([self.command, *self.flags]).replace(INKS, "INKS")


JOBS = [
    Job("quantize", DEFAULT),
    Job("quantize", pngquant("2"), {"colors": 2}),
    Job("quantize", pngquant("--speed 10"), {"effort": "fast"}),
    Job("quantize", THOROUGH, {"effort": "max"}),
    Job("quantize", pngquant("--nofs"), {"dither": "none"}),
    Job("quantize", DEFAULT, {"dither": "ordered"}),
    Job("quantize", DEFAULT, {"quality": 70}),
    Job("quantize", DEFAULT, {"method": "meanshift"}),
    Job("quantize", Peer("vips gifsave", 'exec vips gifsave "$1" "$2/a.gif"'),
        {"alpha": "binary"}, "gif"),
    Job("quantize", Peer("pngquant, cwebp", 'pngquant -fo "$2/a.png" "$1" && '
                         'cwebp -quiet -z 1 "$2/a.png" -o "$2/a.webp"', False), format="webp"),
    Job("quantize", DEFAULT, {"alpha": "flatten"}, "bmp"),
    Job("quantize", Peer("vips thumbnail", 'exec vips thumbnail "$1" "$2/a.png[palette]" 480 '
                         "--height 100000 --size down"), {"width": 480}),
    Job("quantize", REMAP, {"palette": INKS}),
    Job("quantize", REMAP, {"palette": INKS, "effort": "max"}),
    Job("quantize", REMAP, {"palette": INKS, "dither": "atkinson"}),
    Job("quantize", REMAP, {"palette": INKS, "dither": "blue-noise"}),
    Job("quantize", REMAP, {"palette": "bw", "dot-gamma": 2.2, "alpha": "flatten"}, "bin"),
    Job("quantize", REMAP, {"palette": "web", "colors": 16}),
    Job("compress", UNDITHERED),
    Job("compress", UNDITHERED, format="npy"),
    Job("compress", pngquant("--speed 1 --nofs 16", takes_huge=False), {"effort": "max"}),
    Job("compress", Peer("convert -colors", 'exec convert "$1" +dither -colors 4096 "$2/a.png"',
                         False), {"colors": 4096}),
    Job("compress", UNDITHERED, {"distance": "manhattan"}),
    Job("compress", UNDITHERED, {"distance": 3}),
    Job("compress", UNDITHERED, {"method": "meanshift"}),
    Job("compress", UNDITHERED, {"method": "meanshift", "assign": "votes"}),
    Job("compress", UNDITHERED, {"min-region": 20}),
    Job("compress", UNDITHERED, {"smooth": "4,16"}),
]
DOMINANT = Peer("convert -colors", 'exec convert "$1" +dither -colors 8 -unique-colors txt:', False)
REPACKED = Peer("optipng -o1", 'exec optipng -quiet -o1 "$1" -out "$2/a.png"', False)
PALETTEGEN = Peer("ffmpeg", 'exec ffmpeg -v error -pattern_type glob -i "$1/*.png" -vf '
                  '"split[a][b];[a]palettegen[p];[b][p]paletteuse" "$2/a.gif"')
PANNED_FRAMES = 6


def awkward_inputs(bench: Bench) -> list[Input]:
    across, down = np.indices((1000, 1000)) * 255 // 999
    ramp = np.dstack([across, down, (across + down) // 2]).astype(np.uint8)
    noise: Any = np.random.default_rng(0).integers(0, 256, ramp.shape, np.uint8)
    photo = cv2.imread(str(bench.resized(1)))
    paths = {
        "Icon": sorted(ICONS.glob("64x64/apps/*.png"))[0],
        "Photo": bench.images("photos")[-2],
        "Screen": bench.images("screens")[0],
        "Noise": bench.png("noise", noise),
        "Gradient": bench.png("gradient", ramp),
        "Soft alpha": bench.png("alpha", np.dstack([photo, ramp[..., 2]])),
        "24 MP": bench.resized(24),
    }
    return [Input(name, path, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).size / 1e6)
            for name, path in paths.items()]


@dataclass
class Survey:
    bench: Bench
    inputs: list[Input]
    speed_ups: list[tuple[float, str, str, str]] = field(default_factory=list)
    # For each input, each job's seconds through the command, C++ and Python.
    interfaces: dict[str, list[tuple[float, float, float]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.peer_seconds = functools.cache(self.time_peer)

    def time_command(self, image: Input, *words: object) -> float:
        return self.bench.race([PALETTIZE, *words], runs=image.runs)[0]

    def time_peer(self, peer: Peer, image: Input) -> float | None:
        if image.is_huge and not peer.takes_huge:
            return None
        command = ["dash", "-c", peer.script, "peer", image.path, self.bench.out]
        return self.bench.race(command, runs=image.runs)[0]

    def add_row(self, name: str, peer: str,
                measure: Callable[[Input], tuple[float, float | None]]) -> None:
        cells = []
        for image in self.inputs:
            ours, theirs = measure(image)
            cells.append(ms(ours) + (f", {theirs / ours:.1f}x" if theirs else ""))
            if theirs:
                self.speed_ups.append((theirs / ours, name, image.name, peer))
        row(f"`{name}`", peer, *cells)

    def convert(self, job: Job, image: Input) -> tuple[float, float | None]:
        result = self.bench.out / f"result.{job.format}"
        files = [result] if job.command == "quantize" else [self.bench.out / "c.npy", result]

        def in_python() -> None:
            arrays = getattr(palettize, job.command)(palettize.read_image(image.path),
                                                     **job.options)
            palettize.save(arrays[0], arrays[1], *files, force=True,
                           effort=job.options.get("effort", "normal"))

        command = self.time_command(image, job.command, image.path, *job.flags, "-qo",
                                    self.bench.out / "result")
        settings = [word for setting in job.options.items() for word in setting]
        in_cpp = run([ROOT / "build/bench/bench_job", job.command, image.path, result, image.runs,
                      *settings])
        self.interfaces.setdefault(image.name, []).append(
            (command, statistics.median(map(float, in_cpp.split())),
             median_seconds(in_python, image.runs)))
        return command, self.peer_seconds(job.peer, image)

    def reconstruct(self, extension: str, image: Input) -> tuple[float, float]:
        pair = [self.bench.scratch / f"{image.name}.{end}" for end in ("npy", "png")]
        if not pair[0].exists():
            run([PALETTIZE, "compress", image.path, "--codebook", pair[0], "--labels", pair[1]])
        result = self.bench.out / f"result.{extension}"
        return (self.time_command(image, "reconstruct", *pair, "-qo", result),
                median_seconds(lambda: numpy_reconstruct(pair[0], pair[1], result), image.runs))

    def plain(self, peer: Peer, words: list[object], image: Input) -> tuple[float, float | None]:
        command, *flags = words
        return self.time_command(image, command, image.path, *flags), self.peer_seconds(peer, image)

    def cluster(self, image: Input) -> tuple[float, float | None]:
        def time_fit() -> float:
            pixels = cv2.imread(str(image.path), cv2.IMREAD_UNCHANGED)
            rows = pixels.reshape(-1, pixels.shape[2])
            return fit_sklearn("KMeans", rows, n_clusters=16, random_state=0).seconds

        return (self.time_command(image, "cluster", image.path, "-k", 16, "-qo", self.bench.out),
                None if image.is_huge else time_fit())

    def animate(self, image: Input) -> tuple[float, float | None]:
        """A short pan, across no more than a 4K frame of the image."""
        pixels = cv2.imread(str(image.path), cv2.IMREAD_UNCHANGED)[:2160, :3840]
        frames = replace(image, path=self.bench.scratch / f"{image.name} frames")
        frames.path.mkdir()
        for i in range(PANNED_FRAMES):
            cv2.imwrite(str(frames.path / f"{i}.png"), np.roll(pixels, 3 * i, axis=1))
        return self.plain(PALETTEGEN, ["animate", "-qo", self.bench.out / "a.gif"], frames)

    def compare(self, image: Input) -> tuple[float, float | None]:
        def script() -> None:
            first, second = (cv2.imread(str(image.path)) for _ in range(2))
            structural_similarity(first, second, channel_axis=2)

        return (self.time_command(image, "compare", image.path, image.path),
                None if image.is_huge else median_seconds(script, image.runs))


def survey(bench: Bench) -> None:
    warnings.simplefilter("ignore")  # Noise cannot reach the quality asked for.
    results = Survey(bench, awkward_inputs(bench))
    table("Whole commands, and their speed-up over a peer", "Command", "Peer",
          *(image.name for image in results.inputs))
    for job in JOBS:
        results.add_row(job.name, f"`{job.peer.name}`", functools.partial(results.convert, job))
    for extension in ("png", "jpg", "tif", "bmp"):
        results.add_row(f"reconstruct -o .{extension}", "NumPy, cv2",
                        functools.partial(results.reconstruct, extension))
    output = ["-qo", bench.out / "a.png"]
    others: list[tuple[str, Peer, list[object]]] = [
        ("quantize --lossless", REPACKED, [*output]),
        ("quantize --report", DEFAULT, [bench.out / "a.html", *output]),
        ("palette", DOMINANT, []),
        ("palette --palette web", REMAP, []),
    ]
    for name, peer, rest in others:
        results.add_row(name, f"`{peer.name}`",
                        functools.partial(results.plain, peer, [*name.split(), *rest]))
    results.add_row("animate", f"`{PALETTEGEN.name}`", results.animate)
    results.add_row("cluster -k 16", "scikit-learn, one start", results.cluster)
    results.add_row("compare", "scikit-image's SSIM", results.compare)

    table("The least speed-ups", "Command", "Input", "Peer", "Speed-up")
    for speed_up, name, image, rival in sorted(results.speed_ups)[:WORST_SHOWN]:
        row(f"`{name}`", image, rival, f"{speed_up:.1f}x")

    table("The same `quantize` and `compress` jobs, as a share of the command's time", "Input",
          "C++", "Its slowest job", "Python", "Its slowest job")
    for image, times in results.interfaces.items():
        shares = ([job[interface] / job[0] for job in times] for interface in (1, 2))
        row(image, *(f"{share:.0%}" for each in shares
                     for share in (statistics.median(each), max(each))))
