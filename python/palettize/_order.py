"""Arrays that know their channel order, so that it is never guessed wrong.

A plain array is BGR. One that came from RGB pixels says so, and so do the arrays that are made from
it. Where an operation may have moved the channels, the order becomes unknown and has to be given.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

# By where the first three channels went: the new order of an RGB array, and of a BGR one.
_ORDERS: dict[tuple[int, ...], tuple[str, str]] = {
    (0, 1, 2): ("rgb", "bgr"), (2, 1, 0): ("bgr", "rgb")}


class OrderedArray(np.ndarray):  # type: ignore[type-arg]
    """Its last axis is in `channel_order`: "rgb", "bgr", or None if that is not known."""

    channel_order: str | None = None

    def __getitem__(self, key: Any) -> Any:
        result = self.view(np.ndarray)[key]
        if not _has_channels(result):
            return result
        if self.ndim > 1 and not isinstance(key, tuple) and np.asarray(key).dtype != bool:
            return _tag(result, self.channel_order)
        # The same key on an array of channel numbers tells where each channel went.
        channels = np.broadcast_to(np.arange(self.shape[-1], dtype=np.uint8), self.shape)[key]
        rows = channels.reshape(-1, channels.shape[-1])[:, :3]
        if self.channel_order is None or len(rows) == 0 or (rows != rows[0]).any():
            return _tag(result, None)
        orders = _ORDERS.get(tuple(rows[0]), (None, None))
        return _tag(result, orders[self.channel_order == "bgr"])

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(value, OrderedArray) and value.channel_order != self.channel_order:
            self.channel_order = None
        self.view(np.ndarray)[key] = value

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        if "out" in keywords:
            keywords["out"] = tuple(map(_untag, keywords["out"]))
        result = getattr(ufunc, method)(*map(_untag, inputs), **keywords)
        orders = {array.channel_order for array in inputs if isinstance(array, OrderedArray)}
        is_elementwise = method == "__call__" and ufunc.signature is None
        return _tag(result, orders.pop() if is_elementwise and len(orders) == 1 else None)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        result = super().__array_function__(function, types, arguments, keywords)
        return result if isinstance(result, OrderedArray) else _tag(result, None)

    def __reduce__(self) -> Any:
        return _tag, (self.view(np.ndarray), self.channel_order)

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def copy(self, *arguments: Any, **keywords: Any) -> Any:
        return _tag(self.view(np.ndarray).copy(*arguments, **keywords), self.channel_order)

    def astype(self, *arguments: Any, **keywords: Any) -> Any:
        return _tag(self.view(np.ndarray).astype(*arguments, **keywords), self.channel_order)

    def reshape(self, *arguments: Any, **keywords: Any) -> Any:
        result = self.view(np.ndarray).reshape(*arguments, **keywords)
        return _tag(result, self.channel_order if result.shape[-1:] == self.shape[-1:] else None)


def _has_channels(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.shape[-1:] in ((3,), (4,))


def _tag(array: Any, order: str | None) -> Any:
    if not _has_channels(array):
        return array
    tagged = array.view(OrderedArray)
    tagged.channel_order = order
    return tagged


def _untag(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, OrderedArray) else value


def with_order(array: NDArray[np.uint8], order: str | None) -> NDArray[np.uint8]:
    tagged: NDArray[np.uint8] = _tag(array, "rgb") if order == "rgb" else array
    return tagged


def get_order(array: Any, given: str | None = None) -> str | None:
    """The order that was given, or else the array's own; None for a plain array."""
    if given is not None:
        return given.lower()
    if not isinstance(array, OrderedArray) or not _has_channels(array):
        return None
    if array.channel_order is None:
        raise ValueError("this array was made from RGB colours in a way that may have moved its "
                         "channels; give channel_order='rgb' or 'bgr'")
    return array.channel_order


def swap_red_blue(array: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return array[..., [2, 1, 0, 3][:array.shape[-1]]] if _has_channels(array) else array


def copy_order(result: NDArray[np.uint8], source: Any) -> NDArray[np.uint8]:
    """`result`, whose channels are in the same order as `source`'s, known or not."""
    if isinstance(source, OrderedArray):
        result = _tag(result, source.channel_order)
    return result
