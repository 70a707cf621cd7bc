"""Palette files, and what an output's table holds."""

import struct
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import photo, records, refused, run, save, with_alpha


def table(*options, pixels=None):
    run("quantize", save("in.png", pixels), "-fo", "out.png", *options)
    return np.reshape(Image.open("out.png").getpalette(), (-1, 3)).tolist()


def test_bits_takes_any_three_digits():
    red, green, blue = map(set, zip(*table("--bits", 312)))
    assert red <= {0, 36, 73, 109, 146, 182, 219, 255} and len(red) > 4
    assert green == {0, 255}
    assert blue <= {0, 85, 170, 255} and len(blue) > 2
    for wrong in (56, 509, 5650):
        assert "three digits" in refused("quantize", "in.png", "-o", "x.png", "--bits", wrong,
                                         status=2)


THREE = [[255, 0, 0], [0, 0, 0], [18, 52, 86]]


def ase(*blocks):
    return b"ASEF" + struct.pack(">HHI", 1, 0, len(blocks)) + b"".join(
        struct.pack(">HI", kind, len(body)) + body for kind, body in blocks)


def swatch(name, model, *values):
    text = (name + "\0").encode("utf-16-be")
    return 1, struct.pack(f">H{len(text)}s4s{len(values)}fH", len(text) // 2, text, model, *values,
                          2)


FILES = {
    "p.pal": b"JASC-PAL\r\n0100\r\n3\r\n255 0 0\r\n0 0 0\r\n18 52 86\r\n",
    "p.txt": b"; paint.net Palette File\r\nFFFF0000\r\nFF000000\r\nFF123456\r\n",
    "p.act": bytes(sum(THREE, [])).ljust(768, b"\0") + b"\0\3\xff\xff",
    "p.ase": ase(*(swatch(bytes(rgb).hex(), b"RGB ", *np.divide(rgb, 255)) for rgb in THREE)),
}


@pytest.mark.parametrize("name", FILES)
def test_other_programs_palettes_are_read(name):
    Path(name).write_bytes(FILES[name])
    assert table("--palette", name) == THREE


def test_an_inline_list():
    assert table("--palette", "#f00, black,123456") == THREE
    assert "could be a level" in run("quantize", "in.png", "-o", "x.png", "--palette",
                                     "100,200,255", status=2).stderr


@pytest.mark.parametrize("name, content, cause", [
    ("p.pal", FILES["p.pal"][:-10], "announces 3 colours, but has 2"),
    ("p.pal", b"RIFF\x1c\0\0\0PAL data", "JASC"),
    ("p.txt", b"FFFF0000\nFF123456\n", "aarrggbb"),
    ("p.txt", b"0xFFFF0000\n0xFF0000FF\n", "aarrggbb"),
    ("p.txt", b"131 91 139 208 Lavender\n", "line 1: one of its four numbers"),
    ("p.act", bytes(700), "768 or 772"),
    ("p.ase", FILES["p.ase"][:-5], "cut off"),
    ("p.ase", ase(swatch("ink", b"CMYK", 0, 0, 0, 1)), "colour 1 is CMYK"),
])
def test_a_bad_palette_names_its_fault(name, content, cause):
    Path(name).write_bytes(content)
    message = refused("quantize", save("in.png"), "-o", "out.png", "--palette", name)
    assert name in message and cause in message


@pytest.mark.parametrize("name", FILES)
def test_a_palette_is_converted(name):
    run("palette", "--palette", "#f00,#000,#123456", "-o", name)
    assert Path(name).read_bytes() == FILES[name]


def test_alpha_is_never_dropped_from_a_palette():
    for name in ("p.pal", "p.ase", "p.act"):
        assert name in refused("palette", "--palette", "#f008,#000", "-o", name)


def test_entries_are_counted_under_their_names():
    Path("chart.hex").write_text("ff0000 Rot (\"hell\")\n0,255,0,Grün 🌿\n#00f ; 797 Blue\n#fff\n")
    run("palette", "--palette", "chart.hex", "-o", "chart.ase")
    pixels = np.array([[[250, 9, 9, 255]] * 3 + [[9, 9, 200, 255], [0, 255, 0, 0]]], np.uint8)
    found = records("palette", save("a.png", pixels), save("b.png", pixels), "--palette",
                    "chart.ase")[0]["colors"]
    assert [(entry["name"], entry["pixels"], entry["share"]) for entry in found] == [
        ('Rot ("hell")', 6, 0.75), ("Grün 🌿", 0, 0), ("797 Blue", 2, 0.25), ("ffffff", 0, 0)]


@pytest.mark.parametrize("count", [1, 3])
def test_the_best_of_a_chart_are_picked(count):
    chart = np.random.default_rng(2).integers(0, 256, (14, 3))
    np.savetxt("chart.csv", chart, "%d")
    errors = ((photo().reshape(-1, 1, 3) - chart) ** 2).sum(2)
    best = min(combinations(range(len(chart)), count), key=lambda s: errors[:, s].min(1).sum())
    wanted = chart[list(best)].tolist()
    options = ("--palette", "chart.csv", "-k", count, "--goal", "squared")
    assert table(*options) == wanted
    assert [each["rgb"] for each in records("palette", "in.png", *options)[0]["colors"]] == wanted


def test_a_chart_may_be_larger_than_the_table():
    np.savetxt("chart.csv", np.random.default_rng(2).integers(0, 256, (500, 3)), "%d")
    assert len(table("--palette", "chart.csv", "-k", 9, pixels=with_alpha(photo()))) == 9


@pytest.mark.parametrize("sort, order", [("light", "BKRG"), ("hue", "KRGB"), ("share", "GBRK")])
def test_sorting_after_the_kept_colours(sort, order):
    named = {"K": [50, 50, 50], "R": [255, 0, 20], "G": [0, 255, 0], "B": [0, 0, 255]}
    pixels = np.array([[named[name] for name in "KRRBBBGGGG"]], np.uint8)
    options = ("--sort", sort, "--keep", "white", "--keep", "black", "-k", 6)
    wanted = [[255] * 3, [0] * 3, *(named[name] for name in order)]
    assert table(*options, pixels=pixels) == wanted
    assert np.array_equal(Image.open("out.png").convert("RGB"), pixels)
    assert [each["rgb"] for each in records("palette", "in.png", *options)[0]["colors"]] == wanted
    save("tree/in.png", pixels)
    run("batch", "tree", "-o", "shared", "--mode", "quantize", "--shared-palette", *options)
    assert Image.open("shared/in.png").getpalette() == sum(wanted, [])


def test_no_useless_entry_is_picked():
    pixels = np.uint8([[[250, 0, 0], [0, 0, 250]]])
    assert table("--palette", "web", "-k", 9, pixels=pixels) == [[0, 0, 255], [255, 0, 0]]
