"""Screenshots under a tight limit: Debian's handbook, pages that Chromium renders, the corpus."""

import html
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import looks
import numpy as np
from harness import PALETTIZE, ROOT, Bench, row, run, ssimulacra2, table

HANDBOOK = Path("/usr/share/doc/debian-handbook/html/en-US")
# The constants for text were fitted on the first list, and never on the second.
TUNING_NAMES = ("aptitude", "cinnamon", "evolution", "firefox", "inst-partman", "kde", "synaptic",
                "webmin", "terminal", "article", "codec_wiki", "imessage")
HANDBOOK_NAMES = ("aptitude", "cinnamon", "evolution", "firefox", "fwbuilder", "gnome",
                  "gnome-packagekit", "inst-gdm", "inst-lang", "inst-partman", "kde", "kmail",
                  "lxde", "mate", "synaptic", "thunderbird", "webmin", "wireshark", "xfce")
LIMIT_SHARE = 0.55


def write_pages(directory: Path) -> dict[str, Path]:
    licence = Path("/usr/share/common-licenses/GPL-3").read_text()
    words = licence.split()[200:]
    terminal = "".join(
        f'<span style="color:{("#ddd", "#ddd", "#6c6", "#59f", "#e66")[index % 5]}">'
        f"{html.escape(line)}</span>\n" for index, line in enumerate(licence.splitlines()[70:130]))
    paragraphs = "".join(
        f"<p>{html.escape(' '.join(words[at:at + 40]))} <a href=x>"
        f"{html.escape(' '.join(words[at + 40:at + 45]))}</a>.</p>" for at in range(0, 900, 45))
    cells = "".join(
        f'<tr style="background:{("#fff", "#f3f5f8")[y % 2]}"><td>{html.escape(words[7 * y])}'
        + "".join(f'<td style="color:{"#b22" if x * y % 7 == 3 else "#222"}">'
                  f"{(x * 7919 + y * 104729) % 99991 / 100:.2f}" for x in range(9))
        for y in range(40))
    bodies = {
        "terminal": f'<body style="background:#1d1f21"><pre style="font-size:14px">{terminal}',
        "article": f'<body style="font:16px sans-serif;margin:2em"><h1>Coffee</h1><img src='
                   f'"{ROOT}/samples/coffee.png" width=420 style="float:right">{paragraphs}',
        "spreadsheet": f'<table style="font:13px sans-serif;width:100%" border=1>{cells}</table>'}
    for name, body in bodies.items():
        (directory / f"{name}.html").write_text(body)
    return {**{name: directory / f"{name}.html" for name in bodies},
            "manual": HANDBOOK / "sect.apt-get.html"}


def list_screenshots(bench: Bench) -> list[Path]:
    rendered = []
    for name, page in write_pages(bench.scratch).items():
        rendered.append(bench.scratch / f"{name}.png")
        if not rendered[-1].exists():
            run(["chromium", "--headless", "--no-sandbox", "--hide-scrollbars",
                 "--window-size=1280,800", f"--screenshot={rendered[-1]}", page.as_uri()])
    corpus = bench.sources("screens") if (bench.corpus / "screens").is_dir() else []
    return [HANDBOOK / f"images/{name}.png" for name in HANDBOOK_NAMES] + rendered + corpus


def measure_tint(original: Path, result: Path) -> float:
    """The 99.9th percentile of CIELAB chroma, over the pixels that are grey in the original."""
    source = looks.over(original, 128)
    is_grey = np.ptp(source, axis=2) == 0
    chroma = cv2.magnitude(*cv2.split(looks.lab(result))[1:])[is_grey]
    return float(np.percentile(chroma, 99.9)) if chroma.size else 0


def measure_limited(bench: Bench, image: Path) -> list[float]:
    """The score, the tint, and pngquant's own score."""
    peer, result = (bench.scratch / f"{image.stem}.{name}.png" for name in ("peer", "ours"))
    run(["pngquant", "-fo", peer, image])
    limit = int(LIMIT_SHARE * peer.stat().st_size)
    run([PALETTIZE, "quantize", image, "-qfo", result, "--max-bytes", limit])
    return [ssimulacra2(image, result), measure_tint(image, result), ssimulacra2(image, peer)]


def compare_under_limit(bench: Bench) -> None:
    table(f"Screenshots at {LIMIT_SHARE:.0%} of default pngquant's bytes", "Set", "Files",
          "Mean SSIMULACRA2", "Worst", "Under 70", "Greatest tint of greys", "pngquant's mean")
    images = list_screenshots(bench)
    with ThreadPoolExecutor(2) as pool:
        results = dict(zip(images, pool.map(lambda image: measure_limited(bench, image), images)))
    for title, is_tuning in (("Tuning", [True]), ("Held out", [False]), ("All", [True, False])):
        part = {image.stem: values for image, values in results.items()
                if (image.stem in TUNING_NAMES) in is_tuning}
        scores, tints, peers = np.array(list(part.values())).T
        low = [f"{name} {values[0]:.0f}" for name, values in part.items() if values[0] < 70]
        row(title, len(part), f"{scores.mean():.1f}", f"{scores.min():.1f}",
            ", ".join(low) or "none", f"{tints.max():.1f}", f"{peers.mean():.1f}")
