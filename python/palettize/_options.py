"""The keywords of each function. python/write_option_types.py writes this file."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

from numpy.typing import ArrayLike


class StillOptions(TypedDict, total=False):
    # Refuse larger images (default 500000000)
    max_pixels: int | None
    # How to find them (default kmeans)
    method: Literal["kmeans", "meanshift"] | None
    # Time against quality and size (default normal)
    effort: Literal["fast", "normal", "max"] | None
    # Minimise squared sRGB error or visible error
    goal: Literal["squared", "visible"] | None
    # Seed for random choices (default 0)
    seed: int | None
    # Pin an entry, such as '#ff0000'; repeatable
    keep: str | Sequence[str] | None
    # Only colours of so many bits, such as 565 or 332
    bits: int | None
    # The order of a built palette, after the kept colours
    sort: Literal["light", "hue", "share"] | None
    # Keep transparency, make it on or off, or remove it
    alpha: Literal["keep", "binary", "flatten"] | None
    # What shows through when flattening (default white), or a matte for binary alpha
    background: str | None
    # Column order of .npy codebooks (default bgr)
    channel_order: Literal["bgr", "rgb"] | None
    # First centres (default split; for cluster, kmeans++)
    init: Literal["split", "kmeans++", "random", "mean"] | None
    # Starts to try, keeping the best
    restarts: int | None
    # Most iterations from one start
    max_iter: int | None
    # Stop when centres move less, as scikit-learn's tol
    tolerance: float | None
    # Minkowski distance, P from 1 to 64
    distance: float | str | None
    # Weight of each axis in the distance
    weights: Sequence[float] | str | None
    # Where distances are measured
    color_space: Literal["srgb", "oklab", "lab", "xyb"] | None
    # Window radius in sRGB levels or the data's units (default: search within -k)
    bandwidth: float | None
    # Estimate the radius as scikit-learn does
    quantile: float | None
    # How colours join clusters (default nearest)
    assign: Literal["nearest", "votes"] | None
    # Map to a file's colours, a list such as '#000,#fff', bw, gray4, gray16 or web
    palette: str | PathLike[str] | Sequence[str] | ArrayLike | None
    # Write these colours, or codes such as 0,1,3, in place of the palette's
    device_palette: str | PathLike[str] | Sequence[int | str] | None
    # How to mix colours
    dither: Literal[
        "none", "diffusion", "ordered", "atkinson", "bayer2", "bayer4", "bayer8", "blue-noise"
    ] | None
    # From 0 to 1 (default 1)
    dither_strength: float | None
    # Mix dots as sRGB to this power; 2.2 is like light (default 1)
    dot_gamma: float | None
    # The smallest file that scores Q on SSIMULACRA2's scale, not pngquant's: 70 is high
    quality: float | None
    # Fail, writing nothing, below this score
    min_quality: float | None
    # The best picture that fits, such as 200k
    max_bytes: float | str | None
    # A grey weight for each pixel; black ones do not count
    mask: str | PathLike[str] | ArrayLike | None
    # First flatten texture, within these spatial and colour radii
    smooth: Sequence[float] | str | None
    # Merge smaller regions, and remove fringes between inks
    min_region: int | None
    # First cut this part out of the upright picture
    crop: str | PathLike[str] | Sequence[int | str] | None
    # Then rotate it clockwise
    rotate: int | None
    # Average areas (the default), or copy pixels, which may also enlarge
    resample: Literal["area", "nearest"] | None
    # Shrink to fit this width, keeping the shape
    width: int | None
    # Shrink to fit this height
    height: int | None
    # Fill the width and the height exactly, and crop the rest
    cover: bool | None
    # Most threads to use (default: every core)
    threads: int | None


class PaletteOptions(TypedDict, total=False):
    # Refuse larger images (default 500000000)
    max_pixels: int | None
    # How to find them (default kmeans)
    method: Literal["kmeans", "meanshift"] | None
    # Time against quality and size (default normal)
    effort: Literal["fast", "normal", "max"] | None
    # Minimise squared sRGB error or visible error
    goal: Literal["squared", "visible"] | None
    # Seed for random choices (default 0)
    seed: int | None
    # Pin an entry, such as '#ff0000'; repeatable
    keep: str | Sequence[str] | None
    # Only colours of so many bits, such as 565 or 332
    bits: int | None
    # The order of a built palette, after the kept colours
    sort: Literal["light", "hue", "share"] | None
    # Keep transparency, make it on or off, or remove it
    alpha: Literal["keep", "binary", "flatten"] | None
    # What shows through when flattening (default white), or a matte for binary alpha
    background: str | None
    # Column order of .npy codebooks (default bgr)
    channel_order: Literal["bgr", "rgb"] | None
    # First centres (default split; for cluster, kmeans++)
    init: Literal["split", "kmeans++", "random", "mean"] | None
    # Starts to try, keeping the best
    restarts: int | None
    # Most iterations from one start
    max_iter: int | None
    # Stop when centres move less, as scikit-learn's tol
    tolerance: float | None
    # Minkowski distance, P from 1 to 64
    distance: float | str | None
    # Weight of each axis in the distance
    weights: Sequence[float] | str | None
    # Where distances are measured
    color_space: Literal["srgb", "oklab", "lab", "xyb"] | None
    # Window radius in sRGB levels or the data's units (default: search within -k)
    bandwidth: float | None
    # Estimate the radius as scikit-learn does
    quantile: float | None
    # How colours join clusters (default nearest)
    assign: Literal["nearest", "votes"] | None
    # Map to a file's colours, a list such as '#000,#fff', bw, gray4, gray16 or web
    palette: str | PathLike[str] | Sequence[str] | ArrayLike | None
    # A grey weight for each pixel; black ones do not count
    mask: str | PathLike[str] | ArrayLike | None
    # First flatten texture, within these spatial and colour radii
    smooth: Sequence[float] | str | None
    # Most threads to use (default: every core)
    threads: int | None


class AnimateOptions(TypedDict, total=False):
    # Refuse larger images (default 500000000)
    max_pixels: int | None
    # How many colours or clusters
    colors: int | None
    # How to find them (default kmeans)
    method: Literal["kmeans", "meanshift"] | None
    # Time against quality and size (default normal)
    effort: Literal["fast", "normal", "max"] | None
    # Minimise squared sRGB error or visible error
    goal: Literal["squared", "visible"] | None
    # Seed for random choices (default 0)
    seed: int | None
    # Pin an entry, such as '#ff0000'; repeatable
    keep: str | Sequence[str] | None
    # Only colours of so many bits, such as 565 or 332
    bits: int | None
    # Keep transparency, make it on or off, or remove it
    alpha: Literal["keep", "binary", "flatten"] | None
    # What shows through when flattening (default white), or a matte for binary alpha
    background: str | None
    # Column order of .npy codebooks (default bgr)
    channel_order: Literal["bgr", "rgb"] | None
    # First centres (default split; for cluster, kmeans++)
    init: Literal["split", "kmeans++", "random", "mean"] | None
    # Starts to try, keeping the best
    restarts: int | None
    # Most iterations from one start
    max_iter: int | None
    # Stop when centres move less, as scikit-learn's tol
    tolerance: float | None
    # Minkowski distance, P from 1 to 64
    distance: float | str | None
    # Weight of each axis in the distance
    weights: Sequence[float] | str | None
    # Where distances are measured
    color_space: Literal["srgb", "oklab", "lab", "xyb"] | None
    # Window radius in sRGB levels or the data's units (default: search within -k)
    bandwidth: float | None
    # Estimate the radius as scikit-learn does
    quantile: float | None
    # Map to a file's colours, a list such as '#000,#fff', bw, gray4, gray16 or web
    palette: str | PathLike[str] | Sequence[str] | ArrayLike | None
    # How to mix colours
    dither: Literal[
        "none", "diffusion", "ordered", "atkinson", "bayer2", "bayer4", "bayer8", "blue-noise"
    ] | None
    # From 0 to 1 (default 1)
    dither_strength: float | None
    # Mix dots as sRGB to this power; 2.2 is like light (default 1)
    dot_gamma: float | None
    # The smallest file that scores Q on SSIMULACRA2's scale, not pngquant's: 70 is high
    quality: float | None
    # Fail, writing nothing, below this score
    min_quality: float | None
    # The best picture that fits, such as 200k
    max_bytes: float | str | None
    # First cut this part out of the upright picture
    crop: str | PathLike[str] | Sequence[int | str] | None
    # Then rotate it clockwise
    rotate: int | None
    # Average areas (the default), or copy pixels, which may also enlarge
    resample: Literal["area", "nearest"] | None
    # Shrink to fit this width, keeping the shape
    width: int | None
    # Shrink to fit this height
    height: int | None
    # Fill the width and the height exactly, and crop the rest
    cover: bool | None
    # Frames per second (default: the clip's own, or 20 for stills)
    fps: float | str | None
    # Where to begin, as 2.5 or 1:30
    start: float | str | None
    # How much to take
    duration: float | str | None
    # Play this many times as fast
    speed: float | None
    # Play forwards, and then backwards
    bounce: bool | None
    # Show the last frame this much longer
    hold: float | str | None
    # How often it plays; 0 is for ever (default: the clip's own, or 0)
    loop: int | None
    # Most threads to use (default: every core)
    threads: int | None


class ConvertOptions(TypedDict, total=False):
    # The frame or page to read, from 0
    frame: int | None
    # Refuse larger images (default 500000000)
    max_pixels: int | None
    # Text, EXIF and XMP (default: keep in place, else strip)
    metadata: Literal["keep", "strip"] | None
    # Only repack; every pixel stays
    lossless: bool | None
    # How many colours or clusters
    colors: int | None
    # How to find them (default kmeans)
    method: Literal["kmeans", "meanshift"] | None
    # Time against quality and size (default normal)
    effort: Literal["fast", "normal", "max"] | None
    # Minimise squared sRGB error or visible error
    goal: Literal["squared", "visible"] | None
    # Seed for random choices (default 0)
    seed: int | None
    # Pin an entry, such as '#ff0000'; repeatable
    keep: str | Sequence[str] | None
    # Only colours of so many bits, such as 565 or 332
    bits: int | None
    # The order of a built palette, after the kept colours
    sort: Literal["light", "hue", "share"] | None
    # Keep transparency, make it on or off, or remove it
    alpha: Literal["keep", "binary", "flatten"] | None
    # What shows through when flattening (default white), or a matte for binary alpha
    background: str | None
    # Column order of .npy codebooks (default bgr)
    channel_order: Literal["bgr", "rgb"] | None
    # First centres (default split; for cluster, kmeans++)
    init: Literal["split", "kmeans++", "random", "mean"] | None
    # Starts to try, keeping the best
    restarts: int | None
    # Most iterations from one start
    max_iter: int | None
    # Stop when centres move less, as scikit-learn's tol
    tolerance: float | None
    # Minkowski distance, P from 1 to 64
    distance: float | str | None
    # Weight of each axis in the distance
    weights: Sequence[float] | str | None
    # Where distances are measured
    color_space: Literal["srgb", "oklab", "lab", "xyb"] | None
    # Window radius in sRGB levels or the data's units (default: search within -k)
    bandwidth: float | None
    # Estimate the radius as scikit-learn does
    quantile: float | None
    # How colours join clusters (default nearest)
    assign: Literal["nearest", "votes"] | None
    # Map to a file's colours, a list such as '#000,#fff', bw, gray4, gray16 or web
    palette: str | PathLike[str] | Sequence[str] | ArrayLike | None
    # Write these colours, or codes such as 0,1,3, in place of the palette's
    device_palette: str | PathLike[str] | Sequence[int | str] | None
    # How to mix colours
    dither: Literal[
        "none", "diffusion", "ordered", "atkinson", "bayer2", "bayer4", "bayer8", "blue-noise"
    ] | None
    # From 0 to 1 (default 1)
    dither_strength: float | None
    # Mix dots as sRGB to this power; 2.2 is like light (default 1)
    dot_gamma: float | None
    # The smallest file that scores Q on SSIMULACRA2's scale, not pngquant's: 70 is high
    quality: float | None
    # Fail, writing nothing, below this score
    min_quality: float | None
    # The best picture that fits, such as 200k
    max_bytes: float | str | None
    # A grey weight for each pixel; black ones do not count
    mask: str | PathLike[str] | ArrayLike | None
    # First flatten texture, within these spatial and colour radii
    smooth: Sequence[float] | str | None
    # Merge smaller regions, and remove fringes between inks
    min_region: int | None
    # First cut this part out of the upright picture
    crop: str | PathLike[str] | Sequence[int | str] | None
    # Then rotate it clockwise
    rotate: int | None
    # Average areas (the default), or copy pixels, which may also enlarge
    resample: Literal["area", "nearest"] | None
    # Shrink to fit this width, keeping the shape
    width: int | None
    # Shrink to fit this height
    height: int | None
    # Fill the width and the height exactly, and crop the rest
    cover: bool | None
    # Frames per second (default: the clip's own, or 20 for stills)
    fps: float | str | None
    # Where to begin, as 2.5 or 1:30
    start: float | str | None
    # How much to take
    duration: float | str | None
    # Play this many times as fast
    speed: float | None
    # Play forwards, and then backwards
    bounce: bool | None
    # Show the last frame this much longer
    hold: float | str | None
    # How often it plays; 0 is for ever (default: the clip's own, or 0)
    loop: int | None
    # Most threads to use (default: every core)
    threads: int | None
