"""Writes a starting corpus for each fuzz target into the folder named."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

root = Path(sys.argv[1])
for target in ("clip", "container", "image", "npy", "palette"):
    (root / target).mkdir(parents=True, exist_ok=True)

pixels = np.random.default_rng(0).integers(0, 256, (9, 11, 4), np.uint8)
picture = Image.fromarray(pixels)
exif = Image.Exif()
exif.update({0x112: 6, 0x11A: 72, 0x11B: 72})
for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
    picture.convert(mode).save(root / f"image/{mode}.png", exif=exif, dpi=(72, 72))
for mode in ("1", "P", "RGB", "RGBA"):
    picture.convert(mode).save(root / f"image/{mode}.bmp")
for mode in ("1", "L", "RGB"):
    picture.convert(mode).save(root / f"image/{mode}.ppm")
for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "F"):
    picture.convert(mode).save(root / f"image/{mode}.tif", dpi=(72, 72), artist="Name")
picture.save(root / "image/pages.tif", compression="tiff_lzw", save_all=True,
             append_images=[picture])
picture.save(root / "image/still.gif", comment="Note")
picture.save(root / "image/animated.gif", save_all=True, append_images=[picture.rotate(9)],
             disposal=[3, 2])
picture.convert("RGB").save(root / "image/exif.jpg", exif=exif)
picture.convert("RGB").save(root / "image/key.png", transparency=(1, 2, 3))
picture.save(root / "image/animated.png", save_all=True, append_images=[picture.rotate(9)])
(root / "image/plain.pgm").write_text("P2 # comment\n2 2 1000\n0 1 999 1000\n")
(root / "image/alpha.pam").write_text("P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nENDHDR\nabcd")
(root / "image/float.pfm").write_text("PF\n1 1\n-1\nabcdefghijkl")

turned = [picture.rotate(9), picture.rotate(40)]
picture.save(root / "clip/a.gif", save_all=True, append_images=turned, disposal=[3, 2, 1], loop=2)
picture.save(root / "clip/a.png", save_all=True, append_images=turned, disposal=1, blend=1)
picture.save(root / "clip/a.webp", save_all=True, append_images=turned, lossless=True)
for form, size in (("420jpeg", 27), ("444alpha", 60), ("mono16", 30), ("422p10", 66)):
    frames = [b"FRAME\n" + pixels[i:].tobytes()[:size] for i in range(3)]
    header = f"YUV4MPEG2 W5 H3 F30:1 A4:3 C{form} XCOLORRANGE=FULL\n".encode()
    (root / f"clip/{form}.y4m").write_bytes(header + b"".join(frames))

exif[0x8825] = {1: "N", 2: (48.0, 51.0, 30.0)}
picture.convert("RGB").save(root / "container/gps.jpg", exif=exif)
picture.resize((64, 64)).save(root / "container/source.png")
for name, flags in (("a.heic", []), ("a.avif", ["-A"])):
    subprocess.run(["heif-enc", "-q", "1", *flags, root / "container/source.png", "-o",
                    root / "container" / name], check=True, capture_output=True)
for extension in ("mov", "mp4", "mkv", "ogv", "wmv"):
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", "color=size=32x32:d=0.1",
                    "-metadata", "location=+48.8+002.2/", root / f"container/a.{extension}"],
                   check=True)

for kind in ("u1", ">i4", "f2", "f8"):
    np.save(root / f"npy/{kind[-2:]}.npy", pixels[0].astype(kind))
np.save(root / "npy/bands.npy", np.asfortranarray(pixels))
np.save(root / "npy/fortran.npy", np.asfortranarray(pixels[:, :, 0]))

(root / "palette/list.hex").write_text("; paint.net\nFF112233\n#abc, 0x102030 // note\n1 2 3 red\n")
(root / "palette/gimp.gpl").write_text("GIMP Palette\nChannels: RGBA\n#\n1 2 3 4 name\n")
(root / "palette/list.json").write_text('{"colors": ["#123", [1, 2, 3], {"hex": "#112233"}]}')
(root / "palette/grey.ase").write_bytes(
    b"ASEF\0\1\0\0\0\0\0\1\0\1\0\0\0\x10\0\2\0a\0\0Gray\x3f\0\0\0\0\2")
(root / "palette/jasc.pal").write_text("JASC-PAL\n0100\n1\n1 2 3\n")
