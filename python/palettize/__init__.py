"""Fast colour quantization of NumPy images.

Arrays are BGR, as cv2's are, unless channel_order="rgb" says otherwise; Pillow images are RGB.
Keyword options are the command's, with underscores for hyphens. Bad arguments raise TypeError or
ValueError, and bad files or unreachable targets raise Error.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._inputs import as_frames, as_labels, as_pixels, as_rows, in_order
from ._measures import (Agreement, ClusterQuality, Difference, cluster_quality, compare,
                        compare_labels)
from ._native import Error
from ._order import copy_order, get_order, swap_red_blue, with_order

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._options import AnimateOptions, ConvertOptions, PaletteOptions, StillOptions

__all__ = [
    "Agreement", "Animation", "ClusterQuality", "Conversion", "Difference", "Error", "animate",
    "cluster_quality", "compare", "compare_labels", "compress", "convert", "load", "palette",
    "quantize", "read_image", "reconstruct", "regions", "save", "save_masks",
]
__version__: str = _native.version

StrPath = Union[str, "os.PathLike[str]"]
ChannelOrder = Literal["bgr", "rgb"]
Pixels = NDArray[np.uint8]
Labels = NDArray[Union[np.uint8, np.uint16]]

_SPECS = {spec["name"]: spec for spec in _native.list_options()}
_PRESERVE = ["picture", "size", "size_in_any_format", "everything"]


def compress(
    image: ArrayLike, colors: int | None = None, **options: Unpack[StillOptions]
) -> tuple[Pixels, Labels]:
    """Return the codebook and labels with the least squared error, without dither.

    `image` is a Pillow image, or uint8 of shape (H, W), (H, W, 3) or (H, W, 4).
    `codebook[labels]` is the result. There are 16 colours by default, or all of a `palette`.
    """
    return _run(image, False, {"colors": colors, **options})


def quantize(
    image: ArrayLike, colors: int | None = None, **options: Unpack[StillOptions]
) -> tuple[Pixels, Labels]:
    """Like compress(), but with the least visible error, dithered, and at most 256 colours."""
    return _run(image, True, {"colors": colors, **options})


class Conversion(NamedTuple):
    """What convert() made. The figures describe `data`."""

    data: bytes
    action: Literal["kept", "repacked", "converted"]
    reason: str  # Why it was not converted.
    colors: int  # 0 where they were not counted.
    psnr: float
    quality: float | None  # If quality, min_quality or max_bytes was given.
    exact: bool


def convert(
    source: bytes | StrPath | ArrayLike,
    format: Literal["png", "gif", "webp", "bmp", "bin", "h"] | None = None,
    *,
    preserve: Literal["picture", "size", "size_in_any_format", "everything"] = "picture",
    **options: Unpack[ConvertOptions],
) -> Conversion:
    """Return the bytes of one indexed file, as the `quantize` command writes it.

    `source` is a file's bytes or path, or an image as quantize() takes it. Without `format`, a
    still becomes a PNG and an animation keeps its format. `preserve` is "size" for the rules of
    `batch`, "size_in_any_format" for those of `--copy-rest`, and "everything" for `--in-place`.
    """
    if preserve not in _PRESERVE:
        raise ValueError(f"preserve is one of {', '.join(_PRESERVE)}, not {preserve!r}")
    given: Any = source
    order: str | None = options.get("channel_order")
    if isinstance(source, (bytearray, memoryview)):
        given = bytes(source)
    elif not isinstance(source, (bytes, str, os.PathLike)):
        given = in_order(source, order, "bgr")
    job = _job(options, order or "bgr", takes_files=True)
    facts, notes = _native.convert(given, format, _PRESERVE.index(preserve), *job)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return Conversion(**facts)


class Animation(NamedTuple):
    """What animate() wrote."""

    frames: int
    duration: float  # In seconds.
    size: int  # In bytes.
    exact: bool
    quality: float | None  # If quality, min_quality or max_bytes was given.
    chosen_fps: float | None  # If max_bytes lowered the rate.
    chosen_width: int | None  # If it lowered the size.


def animate(
    frames: Iterable[ArrayLike] | StrPath,
    path: StrPath,
    durations: float | Iterable[float] | None = None,
    *,
    force: bool = False,
    **options: Unpack[AnimateOptions],
) -> Animation:
    """Write an animated .gif, .png or .webp.

    `frames` is a (T, H, W, C) array, an iterable of images as quantize() takes them, or the path of
    a video, an animation or a folder. `durations` are in seconds, for all frames or for each.
    """
    source: Any = frames
    order: str = options.get("channel_order") or "bgr"
    if not isinstance(frames, (str, os.PathLike)):
        source, order = as_frames(frames, durations, options.get("channel_order"))
    elif durations is not None:
        raise ValueError("durations are for frames in memory; fps sets the rate of files")
    facts, notes = _native.animate(source, path, *_job(options, order), force)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return Animation(**facts)


def palette(
    images: ArrayLike | Iterable[ArrayLike], colors: int | None = None,
    **options: Unpack[PaletteOptions]
) -> tuple[Pixels, NDArray[np.float64]]:
    """Return one codebook for an image or for several, and each entry's share of their pixels.

    The largest share comes first. Without `colors` there are up to 8, and no two look alike.
    A given `palette` keeps its order, and `colors` picks from it.
    """
    is_one = hasattr(images, "getbands") or (isinstance(images, np.ndarray) and images.ndim < 4)
    several: Any = [images] if is_one else images
    frames, order = as_frames(several, None, options.get("channel_order"))
    job = _job({"colors": colors, **options}, order)
    codebook, shares = _native.shared_palette((frame for frame, _ in frames), *job)
    return with_order(codebook, order), np.array(shares)


def regions(labels: ArrayLike) -> NDArray[np.int32]:
    """Number the areas of one label whose pixels join side to side, from 0 in reading order."""
    return _native.regions(as_labels(labels))


def save_masks(
    codebook: ArrayLike,
    labels: ArrayLike,
    folder: StrPath,
    *,
    channel_order: ChannelOrder | None = None,
    force: bool = False,
) -> list[Path]:
    """Write a 1-bit PNG for each entry, named by its index and colour."""
    settings = _settings({"channel_order": get_order(codebook, channel_order)})
    os.makedirs(folder, exist_ok=True)
    return _native.save_masks(_as_codebook(codebook), as_labels(labels), folder, settings, force)


def reconstruct(codebook: ArrayLike, labels: ArrayLike) -> Pixels:
    """Return `codebook[labels]`, faster, after checking that every label has an entry."""
    return copy_order(_native.reconstruct(_as_codebook(codebook), as_labels(labels)), codebook)


def save(
    codebook: ArrayLike,
    labels: ArrayLike,
    path: StrPath,
    labels_path: StrPath | None = None,
    *,
    channel_order: ChannelOrder | None = None,
    effort: Literal["fast", "normal", "max"] = "normal",
    force: bool = False,
) -> None:
    """Write one indexed .png, .gif or .webp; or with `labels_path`, a pair.

    An array from this module knows its channel order, and any other is BGR unless told. An
    existing file is replaced only with `force`.
    """
    settings = _settings({"channel_order": get_order(codebook, channel_order), "effort": effort})
    _native.save(_as_codebook(codebook), as_labels(labels), path, labels_path, settings, force)


def load(
    codebook_path: StrPath,
    labels_path: StrPath,
    *,
    channel_order: ChannelOrder = "bgr",
    stored_order: ChannelOrder | None = None,
    allow_edited_codebook: bool = False,
) -> tuple[Pixels, Labels]:
    """Read a pair, giving the codebook in `channel_order`.

    A pair that does not record its own order, as a script's does not, is taken to be
    stored in `stored_order`, or else as BGR.
    """
    settings = _settings({"channel_order": channel_order})
    stored = _settings({"channel_order": stored_order})
    codebook, labels = _native.load(
        codebook_path, labels_path, settings, stored, allow_edited_codebook)
    return with_order(codebook, channel_order.lower()), labels


def read_image(path: StrPath, *, frame: int | None = None, max_pixels: int | None = None) -> Pixels:
    """Read a picture as upright sRGB, in BGR or BGRA order."""
    return _native.read_image(path, frame, max_pixels)


def _run(image: ArrayLike, visible: bool, options: dict[str, Any]) -> tuple[Pixels, Labels]:
    pixels, order = as_pixels(image, options.get("channel_order"))
    (codebook, labels), notes = _native.quantize(pixels, visible, *_job(options, order))
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return with_order(codebook, order), labels


def _job(
    options: Mapping[str, Any], order: str, takes_files: bool = False
) -> tuple[list[tuple[str, str]], Pixels | None, NDArray[Any] | None]:
    """The settings, and any palette and mask that are not files' names."""
    options = {**options, "channel_order": order}
    for keyword, value in options.items():
        if not takes_files and value is not None and _SPECS.get(keyword, {}).get("is_for_files"):
            raise TypeError(f"{keyword} is for files, which convert() takes")
    given = mask = None
    if not isinstance(options.get("palette"), (str, os.PathLike, type(None))):
        given = _as_palette(options.pop("palette"), order)
    if not isinstance(options.get("mask"), (str, os.PathLike, type(None))):
        mask = as_rows(options.pop("mask"))
    return _settings(options), given, mask


def _as_palette(palette: Any, order: str) -> Pixels:
    if len(palette) > 0 and all(isinstance(entry, str) for entry in palette):
        return _native.parse_colors(list(palette), _settings({"channel_order": order}))
    codebook = _as_codebook(palette)
    return codebook if get_order(palette) in (None, order) else swap_red_blue(codebook)


def _settings(options: dict[str, Any]) -> list[tuple[str, str]]:
    """The options as the command would get them, in the order in which it applies them."""
    names = list(_SPECS)
    settings = []
    for keyword, value in options.items():
        name = keyword.replace("_", "-")
        if name not in names:
            raise TypeError(f"unexpected keyword argument {keyword!r}")
        if value is None:
            continue
        if _SPECS[name]["type"] == "color":
            # Numbers would leave open whether they are RGB or BGR.
            texts = [value] if isinstance(value, str) else list(value)
            if not all(isinstance(text, str) for text in texts):
                raise TypeError(f"{keyword} takes colours as text, such as '#ff8800'")
        elif isinstance(value, (list, tuple, np.ndarray)):
            texts = [",".join(str(item) for item in value)]
        else:
            texts = [os.fspath(value) if isinstance(value, os.PathLike) else str(value)]
        settings += [(name, text) for text in texts]
    return sorted(settings, key=lambda setting: names.index(setting[0]))


def _as_codebook(codebook: ArrayLike) -> Pixels:
    values = np.asarray(codebook)
    if values.dtype == np.uint8:
        return values
    rounded = np.rint(values)
    if not np.all((rounded >= 0) & (rounded <= 255)):
        raise ValueError("a codebook's values must lie from 0 to 255")
    if values.dtype.kind == "f" and values.size > 0 and 0 < values.max() <= 1:
        raise ValueError("a codebook's values run to 255, but these lie from 0 to 1")
    return np.asarray(rounded, np.uint8)
