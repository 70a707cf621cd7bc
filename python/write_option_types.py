"""Prints python/palettize/_options.py, from the library's option table.

Usage: PYTHONPATH=build/python python3 python/write_option_types.py > python/palettize/_options.py
"""

import sys
import textwrap
from collections.abc import Callable
from typing import Any

Spec = dict[str, Any]

HEADER = '''"""The keywords of each function. python/write_option_types.py writes this file."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

from numpy.typing import ArrayLike
'''
TYPES = {
    "flag": "bool", "integer": "int", "number": "float", "numbers": "Sequence[float] | str",
    "text_number": "float | str", "text": "str | PathLike[str] | Sequence[int | str]",
    "color": "str", "palette": "str | PathLike[str] | Sequence[str] | ArrayLike",
    "mask": "str | PathLike[str] | ArrayLike",
}
# `colors` is a parameter of its own wherever a codebook is returned.
CLASSES: dict[str, Callable[[Spec], bool]] = {
    "StillOptions": lambda spec: "quantize" in spec["commands"] and not (
        spec["is_for_files"] or spec["is_for_animations"] or spec["name"] == "colors"),
    "PaletteOptions": lambda spec: "palette" in spec["commands"] and not (
        spec["is_for_files"] or spec["name"] == "colors"),
    "AnimateOptions": lambda spec: "animate" in spec["commands"],
    "ConvertOptions": lambda spec: "quantize" in spec["commands"],
}


def format_field(spec: Spec) -> str:
    if spec["type"] == "choice":
        words = ", ".join(f'"{word}"' for word in spec["value"].split("|"))
        kind = f"Literal[{words}]"
        if len(words) > 60:
            kind = f"Literal[\n        {words}\n    ]"
    else:
        kind = TYPES[spec["type"]]
    if spec["is_repeatable"]:
        kind += f" | Sequence[{kind}]"
    comment = textwrap.fill(spec["help"], 100, initial_indent="    # ", subsequent_indent="    # ")
    return f"{comment}\n    {spec['name'].replace('-', '_')}: {kind} | None\n"


def format_module(specs: list[Spec]) -> str:
    return HEADER + "".join(
        f"\n\nclass {name}(TypedDict, total=False):\n"
        + "".join(format_field(spec) for spec in specs if takes(spec))
        for name, takes in CLASSES.items())


if __name__ == "__main__":
    sys.path.pop(0)  # The package beside this script lacks the compiled module.
    from palettize import _native

    sys.stdout.write(format_module(_native.list_options()))
