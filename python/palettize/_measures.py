"""How far pictures or labellings differ, and how well rows are clustered."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._inputs import as_labels, as_rows, in_order
from ._order import get_order


class Difference(NamedTuple):
    mse: float
    psnr: float
    ssim: float | None  # It needs 7 x 7 pixels.
    delta_e: float
    quality: float


class Agreement(NamedTuple):
    rand: float
    jaccard: float
    fowlkes_mallows: float


class ClusterQuality(NamedTuple):
    """Both need two clusters, and Dunn's index one with two distinct rows."""

    davies_bouldin: float | None
    dunn: float | None


def compare(
    original: ArrayLike, other: ArrayLike, *, channel_order: str | None = None
) -> Difference:
    """The figures of the `compare` command, for two images as quantize() takes them."""
    if (channel_order or "bgr").lower() not in ("bgr", "rgb"):
        raise ValueError("channel_order is 'bgr' or 'rgb'")
    images = original, other
    is_plain = any(type(image) is np.ndarray and image.ndim == 3 for image in images)
    if channel_order is None and is_plain and "rgb" in map(get_order, images):
        raise ValueError("one array is RGB, and the other does not say; give channel_order")
    return Difference(*_native.compare(in_order(original, channel_order, "bgr"),
                                       in_order(other, channel_order, "bgr")))


def compare_labels(first: ArrayLike, second: ArrayLike) -> Agreement:
    """How far two labellings of the same points agree on which pairs belong together."""
    return Agreement(*_native.compare_labels(_flat(first)[None], _flat(second)[None]))


def cluster_quality(points: ArrayLike, labels: ArrayLike) -> ClusterQuality:
    """The indices of rows, or of an image's pixels. Those with a negative label are left out."""
    flat = _flat(labels)
    rows = as_rows(points)
    if len(flat) not in (rows.size, rows.size // max(rows.shape[-1], 1)):
        raise ValueError(f"{len(flat)} labels do not suit points of shape {rows.shape}")
    return ClusterQuality(*_native.cluster_quality(rows.reshape(len(flat), -1), flat))


def _flat(labels: ArrayLike) -> NDArray[Any]:
    return as_labels(labels).reshape(-1)
