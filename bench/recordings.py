"""Large videos and sparse animations, against ffmpeg's palette filters."""

from pathlib import Path

from animations import FFMPEG, clips, ours
from harness import Bench, race_cells, row, run, table
from PIL import Image

PALETTE_FILTERS = "split[a][b];[a]palettegen[p];[b][p]paletteuse"


def write_sparse_gif(path: Path, side: int, frame_count: int) -> None:
    """Each frame after the first is one white pixel."""
    Image.new("P", (side, side)).save(path, palette=bytes([0] * 3 + [255] * 3), optimize=False)
    data = b"GIF89a" + path.read_bytes()[6:-1]
    for index in range(1, frame_count):
        position = b"".join((index * step % side).to_bytes(2, "little") for step in (37, 91))
        # A delay of 50 ms, the frame's position and size, and the LZW codes of label 1.
        data += b"\x21\xf9\x04\x04\x05\0\0\0," + position + b"\1\0\1\0\0" + b"\2\2\x4c\1\0"
    path.write_bytes(data + b";")


def compare_with_ffmpeg(bench: Bench) -> None:
    table("`animate` against palettegen and paletteuse", "Input", "palettize", "ffmpeg", "Speed-up")
    gif = bench.scratch / "out.gif"
    frames = clips(bench)[0].folder / "%03d.png"
    for name, options in (("H.264", ["-c:v", "libx264", "-b:v", "40M"]),
                          ("HEVC", ["-c:v", "libx265", "-b:v", "25M"])):
        video = bench.scratch / "4k.mp4"
        run([*FFMPEG, "-r", 30, "-i", frames, "-t", 2, "-vf", "scale=3840:2160", "-pix_fmt",
             "yuv420p", "-preset", "superfast", *options, video])
        row(f"2 s of 4K {name}, to 480 wide", *race_cells(*bench.race(
            ours(video, gif, "--width", 480),
            [*FFMPEG, "-i", video, "-vf", f"scale=480:-1:flags=lanczos,{PALETTE_FILTERS}", gif])))
    sparse = bench.scratch / "sparse.gif"
    write_sparse_gif(sparse, 2000, 100)
    row("100 frames of one pixel on 2000 x 2000", *race_cells(*bench.race(
        ours(sparse, gif), [*FFMPEG, "-i", sparse, "-vf", PALETTE_FILTERS, gif], runs=1)))
