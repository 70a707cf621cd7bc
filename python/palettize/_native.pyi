from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from . import StrPath

_Array = NDArray[Any]
_Settings = list[tuple[str, str]]
_Partition = tuple[_Array, _Array, float, int]

version: str

class Error(RuntimeError): ...

def quantize(
    image: _Array, visible: bool, settings: _Settings, codebook: _Array | None,
    mask: _Array | None, /
) -> tuple[tuple[_Array, _Array], list[str]]: ...
def animate(
    frames: StrPath | Iterator[tuple[_Array, float | None]],
    path: StrPath,
    settings: _Settings,
    codebook: _Array | None,
    mask: _Array | None,
    force: bool,
    /,
) -> tuple[dict[str, Any], list[str]]: ...
def reconstruct(codebook: _Array, labels: _Array, /) -> _Array: ...
def save(
    codebook: _Array,
    labels: _Array,
    path: StrPath,
    labels_path: StrPath | None,
    settings: _Settings,
    force: bool,
    /,
) -> None: ...
def load(
    codebook: StrPath, labels: StrPath, settings: _Settings, stored: _Settings,
    allow_edited: bool, /
) -> tuple[_Array, _Array]: ...
def read_image(path: StrPath, frame: int | None, max_pixels: int | None, /) -> _Array: ...
def parse_colors(texts: list[str], settings: _Settings, /) -> _Array: ...
def list_options() -> list[dict[str, Any]]: ...
def decode(file: bytes, /) -> _Array: ...
def convert(
    source: bytes | StrPath | _Array, format: str | None, preserve: int, settings: _Settings,
    codebook: _Array | None, mask: _Array | None, /
) -> tuple[dict[str, Any], list[str]]: ...
def shared_palette(
    images: Iterator[_Array], settings: _Settings, codebook: _Array | None,
    mask: _Array | None, /
) -> tuple[_Array, list[float]]: ...
def save_masks(
    codebook: _Array, labels: _Array, folder: StrPath, settings: _Settings, force: bool, /
) -> list[Path]: ...
def cluster(rows: _Array, words: _Settings, given: dict[str, Any], /) -> _Partition: ...
def assign(
    rows: _Array, centres: _Array, words: _Settings, given: dict[str, Any], /
) -> _Partition: ...
def estimate_bandwidth(rows: _Array, quantile: float, /) -> float: ...
def compare(
    original: _Array, other: _Array, /
) -> tuple[float, float, float | None, float, float]: ...
def compare_labels(first: _Array, second: _Array, /) -> tuple[float, float, float]: ...
def cluster_quality(rows: _Array, labels: _Array, /) -> tuple[float | None, float | None]: ...
def regions(labels: _Array, /) -> _Array: ...
