"""What the tests of the real command share."""

import json
import os
import struct
import subprocess
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
SAMPLE = ROOT / "samples/coffee.png"
PALETTIZE = os.environ.get("PALETTIZE", str(ROOT / "build/palettize"))
RECORD = ".palettize-record"
QUANTIZE = ["--mode", "quantize"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared test data is absent")
unsanitized = pytest.mark.skipif(
    bool(os.environ.get("PALETTIZE_SANITIZE")), reason="it needs an ordinary build"
)


def run(*arguments, status=0, **settings):
    done = subprocess.run([PALETTIZE, *map(str, arguments)], capture_output=True, **settings)
    done.stderr = done.stderr.decode(errors="replace")
    assert done.returncode == status, done.stderr
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def records(*arguments, **settings):
    return [json.loads(line) for line in run(*arguments, "--json", **settings).stdout.splitlines()]


def statuses(*arguments, **settings):
    return Counter(record["status"] for record in records("batch", *arguments, **settings))


def refused(*arguments, status=1, **settings):
    """The one line of error, after checking that nothing was written."""
    before = tree(".")
    lines = run(*arguments, status=status, **settings).stderr.splitlines()
    assert tree(".") == before
    assert len(lines) == 1, lines
    return lines[0]


def tree(folder):
    """Every file but the record of what was written."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != RECORD)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def photo(width=48, height=32):
    return np.array(Image.open(SAMPLE).resize((width, height)))


def ramp():
    """So regular that it packs better in true colour than indexed."""
    return np.dstack([*np.indices((64, 64), np.uint8) * 4, np.zeros((64, 64), np.uint8)])


def with_alpha(pixels):
    ramp = np.linspace(-80, 400, pixels.shape[1]).clip(0, 255).astype(np.uint8)
    return np.dstack([pixels, np.broadcast_to(ramp, pixels.shape[:2])])


def save(path, pixels=None, **settings):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(photo() if pixels is None else pixels).save(path, **settings)
    return path


def rgba(picture):
    """RGBA integers, with nothing under invisible pixels."""
    if not isinstance(picture, Image.Image):
        picture = (Image.fromarray if isinstance(picture, np.ndarray) else Image.open)(picture)
    pixels = np.array(picture.convert("RGBA"), int)
    return pixels * (pixels[..., 3:] > 0)


def decoded(path, *options):
    """What the command sees in a file, by way of a pair with room for every colour."""
    names = ["--codebook", "seen.npy", "--labels", "seen-labels.png"]
    done = run("compress", path, "-k", 65536, "--effort", "fast", "-f", *names, *options)
    assert done.stderr == "" or "outside sRGB" in done.stderr
    colours = np.load("seen.npy")
    colours[:, :3] = colours[:, 2::-1].copy()
    return rgba(colours[np.array(Image.open("seen-labels.png"))])


def assert_close(first, second, levels=0):
    assert first.shape == second.shape
    assert np.abs(first - second).max() <= levels


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, depth, colour, rows, before=b"", interlace=0):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlace))
    data = chunk(b"IDAT", zlib.compress(rows))
    return b"\x89PNG\r\n\x1a\n" + header + before + data + chunk(b"IEND", b"")


def chunks(path):
    """A PNG's chunks as (type, data)."""
    data, at, found = Path(path).read_bytes(), 8, []
    while not found or found[-1][0] != b"IEND":
        size, kind = struct.unpack_from(">I4s", data, at)
        found.append((kind, data[at + 8:at + 8 + size]))
        at += size + 12
    return found


def add_chunk(path, extra):
    """Puts a chunk just after a PNG's header."""
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[:33] + extra + data[33:])


def write(extension, pixels):
    if extension not in ("heic", "avif"):
        return save(f"a.{extension}", pixels)
    command = ["heif-enc", "-q", "95", save("source.png", pixels), "-o", f"a.{extension}"]
    subprocess.run(command + ["-A"] * (extension == "avif"), check=True, capture_output=True)
    return f"a.{extension}"


def vips(*arguments):
    subprocess.run(["vips", *arguments], check=True, capture_output=True)
