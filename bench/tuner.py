"""Fits the constants in lib/perception/tuning.cpp, for the fewest bytes at equal looks."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import looks
import numpy as np
from harness import MATE, ROOT, SKIMAGE, Bench, row, run, table

SOURCE = ROOT / "lib/perception/tuning.cpp"
FIELD = re.compile(r"\.(\w+) = (-?[\d.]+)F")

# Each picture, how many times to shrink it, and its rate weight. None is in the corpus.
TRAINING = [
    (SKIMAGE / "astronaut.png", 1, 4), (SKIMAGE / "coffee.png", 1, 16),
    (SKIMAGE / "chelsea.png", 1, 4), (SKIMAGE / "motorcycle_left.png", 1, 16),
    (SKIMAGE / "rocket.jpg", 1, 5), (MATE / "Dune.jpg", 2, 16), (MATE / "Garden.jpg", 3, 14),
    (MATE / "LadyBird.jpg", 3, 5), (MATE / "Wood.jpg", 3, 18), (MATE / "TwoWings.jpg", 3, 6),
]
CROP = (256, 512)
TEST_WEIGHT = 8

# Any one of these can be gamed, so each has a say.
MEASURES = {"SSIMULACRA2": 0.3, "SSIM": 0.15, "GMSD": 0.25, "Blotches": 0.3}
FRACTIONS = ("own_share", "discount", "blur", "along_row", "decay", "memory")
ROUNDS = 40
PAIRS = 6

Constants = dict[str, float]


class Trials:
    """Compares constants with those that it starts from, on a set of pictures."""

    def __init__(self, bench: Bench, images: list[Path], weights: list[int], start: Constants):
        self.images, self.weights = images, np.array(weights, float)
        self.results = [bench.scratch / f"trial{i}.png" for i in range(len(images))]
        self.originals = [(looks.luma(image), looks.lab(image)) for image in images]
        finer, self.start, coarser = (self.measure(start, factor) for factor in (0.5, 1, 2))
        # The bytes that each measure's loss is worth. One picture's slope can be far off.
        change = coarser - finer
        self.slopes = np.median(change[:, :1] / change[:, 1:], axis=0)

    def measure(self, constants: Constants, factors: Any) -> Any:
        """For each picture, the logarithms of its bytes and of each measure's loss."""
        jobs = zip(self.images, self.weights * factors, self.results)
        scores = run([ROOT / "build/bench/bench_trial", *(f"{k}={v}" for k, v in constants.items()),
                      *(word for job in jobs for word in job)]).split()

        def losses(score: str, result: Path, original: tuple[Any, Any]) -> list[float]:
            luma = looks.luma(result)
            return [result.stat().st_size, 100 - float(score), 1 - looks.ssim(original[0], luma),
                    looks.gmsd(original[0], luma), looks.blotches(original[1], looks.lab(result))]

        with ThreadPoolExecutor() as pool:
            return np.log(list(pool.map(losses, scores, self.results, self.originals)))

    def excess(self, constants: Constants, factors: Any = 1) -> Any:
        """By measure, the mean logarithm of the bytes over the start's bytes for equal loss."""
        change = (self.measure(constants, factors) - self.start).mean(axis=0)
        return change[0] - self.slopes * change[1:]


def cropped(bench: Bench, path: Path, shrink: int) -> Path:
    pixels = cv2.resize(cv2.imread(str(path)), None, fx=1 / shrink, fy=1 / shrink,
                        interpolation=cv2.INTER_AREA)
    top, left = (max(side - wanted, 0) // 2 for side, wanted in zip(pixels.shape, CROP))
    return bench.png(f"training-{path.stem}", pixels[top:top + CROP[0], left:left + CROP[1]])


def descend(trials: Trials, start: Constants) -> Constants:
    """Spall's simultaneous perturbation, as a parse is too noisy for one constant at a time."""
    random = np.random.default_rng(0)
    values = np.array(list(start.values()))
    steps = 0.15 * values + 0.02
    most = np.array([0.95 if name.endswith(FRACTIONS) else np.inf for name in start])

    def cost(tried: Any, factors: Any) -> float:
        excess = trials.excess(dict(zip(start, tried.clip(0, most))), factors)
        return float(excess @ [*MEASURES.values()])

    for done in range(ROUNDS):
        # New weights each round keep the fit from learning one parse's luck.
        factors = random.lognormal(0, 0.12, len(trials.images))
        signs = random.choice([-1, 1], (PAIRS, len(values)))
        slope = np.mean([sign * (cost(values + sign * steps, factors)
                                 - cost(values - sign * steps, factors)) / 2 for sign in signs], 0)
        pace = 50 * (1 - 0.7 * done / ROUNDS)
        values = (values - steps * (slope * pace).clip(-0.6, 0.6)).clip(0, most)
    return {name: float(f"{value:.2g}") for name, value in zip(start, values)}


def tune(bench: Bench) -> None:
    """Rewrites the source file. The test pictures are only used for the report."""
    text = SOURCE.read_text()
    start = {name: float(value) for name, value in FIELD.findall(text)}
    training = Trials(bench, [cropped(bench, path, shrink) for path, shrink, _ in TRAINING],
                      [weight for _, _, weight in TRAINING], start)
    fitted = descend(training, start)
    SOURCE.write_text(FIELD.sub(lambda field: f".{field[1]} = {fitted[field[1]]}F", text))

    table("Bytes with the new constants, for equal looks", "Images", *MEASURES)
    photos = bench.images("photos")
    test = Trials(bench, photos, [TEST_WEIGHT] * len(photos), start)
    for name, trials in (("training", training), ("test", test)):
        row(name, *(f"{share:.1%}" for share in np.exp(trials.excess(fitted))))
