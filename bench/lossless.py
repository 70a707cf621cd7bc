"""--lossless against optipng followed by zopflipng."""

import cv2
from harness import PALETTIZE, Bench, race_cells, row, run, seconds, table

PEER = 'optipng -quiet -out "$2" "$1" && zopflipng -y "$2" "$2"'


def lossless(bench: Bench) -> None:
    table("`--lossless --effort max`", "Images", "palettize", "optipng, zopflipng", "Speed-up",
          "Bytes", "Worst file", "Normal effort", "Its bytes")
    for group in ("icons", "screens"):
        rows = []
        for image in bench.images(group):
            # Saved plainly, as some have been optimised, and either tool could hand those back.
            plain = bench.png(f"plain-{image.stem}", cv2.imread(str(image), cv2.IMREAD_UNCHANGED))
            result = bench.out / "result.png"
            ours = [PALETTIZE, "quantize", plain, "--lossless", "-o", result]
            cells = []
            for command in ([*ours, "--effort", "max"], ["sh", "-c", PEER, "sh", plain, result],
                            ours):
                bench.clear()
                cells += [seconds(lambda: run(command)), result.stat().st_size]
            rows.append(cells)
        time, size, peer_time, peer_size, usual_time, usual_size = map(sum, zip(*rows))
        row(group, *race_cells(time / len(rows), peer_time / len(rows)), f"{size / peer_size:.1%}",
            f"{max(cells[1] / cells[3] for cells in rows):.1%}", f"{peer_time / usual_time:.0f}x",
            f"{usual_size / peer_size:.1%}")
