"""`quantize` against npm's sharp and @napi-rs/image."""

import json
import statistics

from harness import ROOT, Bench, race_cells, row, run, ssimulacra2, table
from pngquant import mean, measure, ours


def compare_defaults(bench: Bench) -> None:
    table("The whole `quantize` against a call in a running Node.js, all with defaults", "Images",
          "Peer", "palettize", "Its time", "Speed-up", "Least speed-up", "SSIMULACRA2", "Its score",
          "Bytes")
    for group in ("photos", "screens"):
        images = bench.images(group)
        own_times = [bench.race(ours(bench, image))[0] for image in images]
        own = mean([measure(bench, image, ours(bench, image), False) for image in images])
        for peer in ("sharp", "@napi-rs/image"):
            bench.clear()
            times = json.loads(run(["node", ROOT / "bench/node_worker.ts", peer, 3, bench.out,
                                    *images]))
            outputs = [bench.out / image.name for image in images]
            size = statistics.fmean(output.stat().st_size for output in outputs)
            row(group, peer, *race_cells(statistics.fmean(own_times), statistics.fmean(times)),
                f"{min(theirs / taken for theirs, taken in zip(times, own_times)):.1f}x",
                f"{own.score:.1f}", f"{statistics.fmean(map(ssimulacra2, images, outputs)):.1f}",
                f"{own.size / size:.0%}")
