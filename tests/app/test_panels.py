"""Files for displays."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import photo, refused, run, save, with_alpha


def unpacked(rows, bits, width=37, height=11):
    digits = np.unpackbits(np.frombuffer(rows, np.uint8).reshape(height, -1), axis=1)
    assert digits.shape[1] - width * bits in range(8)
    return digits[:, :width * bits].reshape(height, width, bits) @ 2 ** np.arange(bits)[::-1]


def quantize(name, *options):
    run("quantize", save("in.png", photo(37, 11)), "-fo", name, *options)
    return Path(name)


@pytest.mark.parametrize("palette, bits", [("bw", 1), ("gray4", 2), ("gray16", 4), ("web", 8)])
def test_each_file_holds_the_pngs_labels(palette, bits):
    wanted = Image.open(quantize("out.png", "--palette", palette))
    rows = quantize("out.bin", "--palette", palette).read_bytes()
    assert np.array_equal(unpacked(rows, bits), wanted)
    bitmap = quantize("out.bmp", "--palette", palette)
    assert bitmap.read_bytes()[28] == (4 if bits == 2 else bits)
    assert np.array_equal(Image.open(bitmap).convert("RGB"), wanted.convert("RGB"))


@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_header_compiles(language):
    quantize("a.h", "--palette", "#000,#123456,#fff")
    Path("main.c").write_text("""#include <stdio.h>
        #include "a.h"
        #define IMAGE_NAME second
        #include "a.h"
        int main(void) {
          printf("%u %u %u %x ", image.width, image.height, image.bits_per_pixel, image.palette[1]);
          return fwrite(second.pixels, second.bytes_per_row, second.height, stdout) == 0;
        }""")
    subprocess.run(["cc", "-x", language, "-Wall", "-Werror", "main.c"], check=True)
    rows = quantize("a.bin", "--palette", "#000,#123456,#fff").read_bytes()
    assert subprocess.check_output("./a.out") == b"37 11 2 123456 " + rows


def test_transparency_is_laid_over_the_background():
    save("soft.png", with_alpha(photo(37, 11)))
    assert "laid over #ffffff" in run("quantize", "soft.png", "-o", "a.bin", "--palette",
                                      "bw").stderr
    assert unpacked(Path("a.bin").read_bytes(), 1)[:, :4].all()
    assert "transparent" in refused("quantize", "soft.png", "-o", "a.bmp", "--keep", "#0000",
                                    status=2)


MEASURED = ("--palette", "#222,#ddd,#a22")


@pytest.mark.parametrize("options", [(), ("--max-bytes", 190)])
def test_a_devices_colours_replace_the_measured_ones(options):
    written = quantize("out.png", *MEASURED, *options, "--device-palette", "#000,#fff,#f00")
    assert Image.open(written).getpalette() == [0, 0, 0, 255, 255, 255, 255, 0, 0]
    assert np.array_equal(Image.open(written),
                          Image.open(quantize("plain.png", *MEASURED, *options)))


def test_a_devices_codes_replace_the_labels():
    labels = np.array(Image.open(quantize("plain.png", *MEASURED)))
    rows = quantize("out.bin", *MEASURED, "--device-palette", "1,0,6").read_bytes()
    assert np.array_equal(unpacked(rows, 4), np.array([1, 0, 6])[labels])
    assert quantize("hex.bin", *MEASURED, "--device-palette", "0x1,0x00,0x6").read_bytes() == rows
    for wrong, cause in (("1,0", "for each entry"), ("1,1,2", "twice"), ("1,2,300", "300")):
        assert cause in refused("quantize", "in.png", "-o", "x.bin", *MEASURED,
                                "--device-palette", wrong, status=2)


@pytest.mark.parametrize("device", ["1,0,6", "#000,#fff,#f00"])
def test_a_report_shows_what_the_panel_will(device):
    def page(*options):
        quantize("out.png", *MEASURED, "--report", "a.html", *options)
        return re.sub(r"palettize quantize.*|→ [^<]*", "", Path("a.html").read_text())

    assert re.findall(r">[^<>]+<", page("--device-palette", device)) == re.findall(r">[^<>]+<",
                                                                                   page())
