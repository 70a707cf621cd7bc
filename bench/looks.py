"""Measures of how a result looks, beside SSIMULACRA2, which misses some faults."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

Plane = Any


def over(path: Path, background: float) -> Plane:
    """BGR floats from 0 to 255, laid over a grey."""
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED).astype(np.float32)
    if pixels.ndim == 2:
        return cv2.merge([pixels] * 3)
    if pixels.shape[2] == 3:
        return pixels
    alpha = pixels[..., 3:] / 255
    return pixels[..., :3] * alpha + background * (1 - alpha)


def luma(path: Path) -> Plane:
    return cv2.cvtColor(over(path, 128), cv2.COLOR_BGR2GRAY)


def gmsd(first: Plane, second: Plane) -> float:
    """Xue and others' gradient magnitude similarity deviation. Lower is better."""
    def magnitude(plane: Plane) -> Plane:
        half = cv2.blur(plane, (2, 2))[1::2, 1::2]
        prewitt = np.array([[1, 0, -1]] * 3, np.float32) / 3
        return cv2.magnitude(cv2.filter2D(half, -1, prewitt), cv2.filter2D(half, -1, prewitt.T))

    a, b, floor = magnitude(first), magnitude(second), 170
    return float(((2 * a * b + floor) / (a * a + b * b + floor)).std())


def ssim(first: Plane, second: Plane) -> float:
    """Wang and others' structural similarity, in a Gaussian window."""
    def blur(plane: Plane) -> Plane:
        return cv2.GaussianBlur(plane, (11, 11), 1.5)

    a, b = blur(first), blur(second)
    squares, shift = a * a + b * b, (a - b) ** 2
    contrast = blur(first * first + second * second) - squares
    structure = 1 - (blur((first - second) ** 2) - shift) / (contrast + (0.03 * 255) ** 2)
    return float(((1 - shift / (squares + (0.01 * 255) ** 2)) * structure).mean())


def step(original: Path, other: Path, area: Any = np.s_[:, :]) -> float:
    """How strong bands are: the 99.9th percentile of how much the blurred error changes over
    8 pixels, in levels of any channel, over black or white."""
    worst = 0.0
    for background in (0, 255):
        error = cv2.GaussianBlur(over(other, background) - over(original, background), (0, 0), 2)
        for turned in (error[area], error[area].swapaxes(0, 1)):
            change = np.abs(turned[8:] - turned[:-8]).max(axis=2)
            worst = max(worst, float(np.percentile(change, 99.9)))
    return worst


def lab(path: Path) -> Plane:
    return cv2.cvtColor(over(path, 128) / 255, cv2.COLOR_BGR2Lab)


def blotches(first: Plane, second: Plane) -> float:
    """The 4-norm of the CIELAB error that lasts along a row or a column, as a streak's or a
    blotch's does, where texture does not hide it."""
    light = first[..., 0]
    variance = cv2.blur(light * light, (7, 7)) - cv2.blur(light, (7, 7)) ** 2
    error = second - first
    along, down = cv2.blur(error, (7, 1)), cv2.blur(error, (1, 7))
    squares = cv2.transform(along * along + 0.5 * down * down, np.array([[1, 0.6, 0.6]]))
    return float(((squares / (1 + variance / 4)) ** 2).mean() ** 0.25)
