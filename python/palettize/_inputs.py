"""Keeps track of what an array's numbers mean, where its shape cannot tell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._order import get_order, swap_red_blue

_ORIENTATION_TAG = 0x112
NATIVE_TYPES = [np.float64, np.float32, np.uint8, np.int8, np.uint16, np.int16, np.int32]


def as_pixels(image: Any, order: str | None) -> tuple[NDArray[np.uint8], str]:
    """The pixels, and the channel order that they are in."""
    if hasattr(image, "getbands"):
        return _from_pillow(image, (order or "rgb").lower())
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8:
        raise TypeError(f"the image must be uint8, not {pixels.dtype}")
    if pixels.ndim == 2 and pixels.shape[1] in (3, 4) and pixels.shape[0] > pixels.shape[1]:
        raise ValueError(
            f"shape {pixels.shape} could be rows of colours or a narrow grey image; pass "
            "array[:, None] for colours, or array[..., None] for grey")
    return pixels, get_order(image if pixels.ndim == 3 else None, order) or "bgr"


def in_order(image: Any, given: str | None, order: str) -> NDArray[np.uint8]:
    """The pixels in `order`, whichever they are in."""
    pixels, own_order = as_pixels(image, given)
    return swap_red_blue(pixels) if own_order != order and pixels.ndim == 3 else pixels


def as_frames(
    frames: Iterable[Any], durations: Any, order: str | None
) -> tuple[Iterator[tuple[NDArray[np.uint8], float | None]], str]:
    """Each frame's pixels with its seconds, and the channel order that they are all in."""
    if isinstance(frames, np.ndarray) and frames.ndim == 3 and frames.shape[2] in (3, 4):
        raise ValueError(f"shape {frames.shape} is one image; frames have shape (T, H, W, C)")
    rest = iter(frames)
    first = next(rest, None)
    if first is None:
        raise ValueError("there are no frames")
    first_order = as_pixels(first, order)[1]
    pixels = (in_order(frame, order, first_order) for frame in chain([first], rest))
    if not isinstance(durations, Iterable):
        return zip(pixels, repeat(None if durations is None else float(durations))), first_order
    return zip(pixels, map(float, durations), strict=True), first_order


def _from_pillow(image: Any, order: str) -> tuple[NDArray[np.uint8], str]:
    if image.mode.startswith(("I", "F")):
        raise TypeError(f"a Pillow image of mode {image.mode} has more than 8 bits; scale it first")
    has_alpha = image.mode.endswith(("A", "a")) or "transparency" in image.info
    if image.mode == "P" and image.palette is not None:
        has_alpha = has_alpha or image.palette.mode == "RGBA"
    mode = "RGBA" if has_alpha else "RGB"
    if not image.info.get("icc_profile") and image.getexif().get(_ORIENTATION_TAG, 1) == 1:
        pixels = np.asarray(image.convert(mode))
        return swap_red_blue(pixels) if order == "bgr" else pixels, order
    # The library's own reader applies both, exactly as it does for the command.
    if image.mode not in ("CMYK", "LAB", "L", "LA") or "transparency" in image.info:
        plain = image.convert(mode)
    else:
        plain = image
    file, exif = BytesIO(), type(image.getexif())()
    exif[_ORIENTATION_TAG] = image.getexif().get(_ORIENTATION_TAG, 1)
    plain.save(file, "TIFF" if plain.mode in ("CMYK", "LAB") else "PNG", compress_level=0,
               icc_profile=image.info.get("icc_profile"), exif=exif.tobytes())
    pixels = _native.decode(file.getvalue())
    return swap_red_blue(pixels) if order == "rgb" else pixels, order


def as_labels(labels: ArrayLike) -> NDArray[Any]:
    values = np.asarray(labels)
    if values.dtype.kind not in "iub":
        raise TypeError(f"labels must be integers, not {values.dtype}")
    if values.dtype in (np.uint8, np.uint16, np.int32):
        return values
    narrowed = values.astype(np.int32)
    if not np.array_equal(narrowed, values):
        raise ValueError("a label is far outside any codebook")
    return narrowed


def as_rows(values: ArrayLike) -> NDArray[Any]:
    """In a type that the library takes, without a copy if they are in one."""
    rows = np.asarray(values)
    return rows if rows.dtype in NATIVE_TYPES else rows.astype(np.float64)
