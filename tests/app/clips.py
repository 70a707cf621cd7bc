"""Made-up clips, and animations as three independent decoders show them."""

import base64
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import browser
import numpy as np
from PIL import Image, ImageSequence
from support import chunk, photo, rgba, save

FORMATS = ["gif", "png", "webp"]


def ball(count=8, width=96, height=64):
    """A square that crosses a still photograph."""
    frames = [photo(width, height) for _ in range(count)]
    for i, frame in enumerate(frames):
        frame[21:31, 3 + 7 * i:13 + 7 * i] = (20, 40, 250)
    return frames


def pan(count=8, width=96, height=64):
    wide = photo(width + 3 * count, height)
    return [wide[:, 3 * i:3 * i + width].copy() for i in range(count)]


def sticker(count=6, soft=True):
    """A disc that moves over nothing, beside one that stays."""
    y, x = np.indices((48, 80))
    frames = []
    for i in range(count):
        distance = np.minimum(np.hypot(x - 12 - 7 * i, y - 30), np.hypot(x - 40, y - 8) + 4)
        alpha = ((11 - distance) * 80).clip(0, 255) if soft else (distance < 10) * 255
        frames.append(np.dstack([photo(80, 48), alpha.astype(np.uint8)]))
    return frames


def posterised(frames):
    return [frame & 0xC0 | (frame == 255) * np.uint8(255) for frame in frames]


def folder(frames, name="frames"):
    shutil.rmtree(name, ignore_errors=True)
    for i, frame in enumerate(frames):
        save(f"{name}/f{i}.png", frame)
    return name


def animation(path, frames, **settings):
    others = [Image.fromarray(frame) for frame in frames[1:]]
    settings = {"duration": 50, "lossless": True, **settings}
    return save(path, frames[0], save_all=True, append_images=others, **settings)


def write_apng(path, frames, milliseconds=50):
    """With every frame whole and as it is, where Pillow merges those that differ only in alpha."""
    height, width, channels = frames[0].shape
    colour_type = 6 if channels == 4 else 2
    data = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0))
    data += chunk(b"acTL", struct.pack(">II", len(frames), 0))
    for index, frame in enumerate(frames):
        data += chunk(b"fcTL", struct.pack(">5IHHBB", max(2 * index - 1, 0), width, height, 0, 0,
                                           milliseconds, 1000, 0, 0))
        rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in frame), 1)
        sequence = struct.pack(">I", 2 * index)
        data += chunk(b"fdAT", sequence + rows) if index else chunk(b"IDAT", rows)
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + data + chunk(b"IEND", b""))
    return path


def ffmpeg(*arguments):
    return subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True,
                          stdout=subprocess.PIPE).stdout


def in_pillow(path):
    """Each frame as RGBA, and its milliseconds."""
    shown = [(rgba(frame), frame.info.get("duration"))
             for frame in ImageSequence.Iterator(Image.open(path))]
    return [frame for frame, _ in shown], [delay for _, delay in shown]


def _split(data, path):
    frames = np.frombuffer(data, np.uint8).reshape(-1, *Image.open(path).size[::-1], 4)
    return [rgba(frame) for frame in frames]


def in_ffmpeg(path):
    return _split(ffmpeg("-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt",
                         "rgba", "-"), path)


def in_chromium(path):
    """The frames, their milliseconds and the number of plays."""
    Path("blank.html").write_text("<!DOCTYPE html>")
    browser.show("blank.html")
    data, delays, repeats = browser.value("""(async (text, type) => {
      const data = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
      const decoder = new ImageDecoder({data, type, colorSpaceConversion: "none"});
      await decoder.tracks.ready;
      const track = decoder.tracks.selectedTrack, delays = [];
      let pixels = "";
      for (let frameIndex = 0; frameIndex < track.frameCount; ++frameIndex) {
        const {image} = await decoder.decode({frameIndex});
        const context = new OffscreenCanvas(image.codedWidth, image.codedHeight).getContext("2d");
        context.drawImage(image, 0, 0);
        for (const byte of context.getImageData(0, 0, image.codedWidth, image.codedHeight).data)
          pixels += String.fromCharCode(byte);
        delays.push(image.duration / 1000);
      }
      return [btoa(pixels), delays, Math.min(track.repetitionCount, 1e9)];
    })(...arguments)""", base64.b64encode(Path(path).read_bytes()).decode(),
                                          f"image/{Path(path).suffix[1:]}")
    return _split(base64.b64decode(data), path), delays, 0 if repeats == 1e9 else repeats + 1


def over_grey(frame):
    frame = rgba(frame) if frame.dtype == np.uint8 else frame
    return 128 + (frame[..., :3] - 128) * (frame[..., 3:] / 255)
