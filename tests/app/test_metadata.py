"""--metadata, with ExifTool as the other writer and reader."""

import json
import subprocess
import zlib
from pathlib import Path

import pytest
from support import (add_chunk, assert_close, chunk, chunks, decoded, photo, records, rgba, run,
                     save, with_alpha, write)


def tags(path):
    shown = subprocess.run(["exiftool", "-json", "-n", "-G", path], capture_output=True, check=True)
    return json.loads(shown.stdout)[0]


@pytest.mark.parametrize("target", ["png", "webp"])
@pytest.mark.parametrize("extension", ["png", "jpg", "webp", "tif", "jp2", "gif", "heic", "avif"])
def test_exif_and_xmp_are_carried_upright_or_dropped(extension, target):
    path = write(extension, photo(64, 96))
    subprocess.run(["exiftool", "-q", "-overwrite_original", "-n", "-EXIF:Artist=Zoë",
                    "-EXIF:Orientation=6", "-EXIF:GPSLatitude=48.5", "-EXIF:LensModel=50 mm",
                    "-XMP-dc:Rights=© <us>", "-XMP-tiff:Orientation=6", path], check=True)
    run("quantize", path, "-o", f"kept.{target}", "--metadata", "keep")
    run("quantize", path, "-o", f"bare.{target}")
    expected = {"XMP:Rights": "© <us>", "XMP:Orientation": 1}
    if extension != "gif":
        expected |= {"EXIF:Artist": "Zoë", "EXIF:Orientation": 1, "EXIF:GPSLatitude": 48.5,
                     "EXIF:LensModel": "50 mm"}
    found = tags(f"kept.{target}")
    assert expected.items() <= found.items() and "ExifTool:Warning" not in found
    assert not [name for name in tags(f"bare.{target}") if name.startswith(("EXIF", "XMP"))]
    assert_close(rgba(f"kept.{target}"), rgba(f"bare.{target}"))


def test_text_and_private_chunks():
    extra = [(b"tEXt", b"Author\0Zo\xeb & co"), (b"zTXt", b"mxfile\0\0" + zlib.compress(b"<a>\1")),
             (b"iTXt", "Title\0\0\0ja\0題\0海".encode()), (b"prVt", b"private")]
    add_chunk(save("a.png", with_alpha(photo())), b"".join(chunk(*each) for each in extra))
    for name in ("b.png", "b.webp"):
        [told] = records("quantize", "a.png", "-o", name, "--metadata", "keep", "--max-bytes", 1500)
        assert told["bytes_out"] == Path(name).stat().st_size <= 1500
        assert_close(decoded(name), rgba(name))
    assert [each for each in chunks("b.png") if each in extra] == extra
    assert {"XMP:Creator": "Zoë & co", "XMP:Title": "海",
            "XMP:Text": "mxfile: <a>"}.items() <= tags("b.webp").items()


@pytest.mark.parametrize("name", ["a.jpg", "a.gif"])
def test_comments_become_text(name):
    subprocess.run(["exiftool", "-q", "-Comment=Größe", save(name)], check=True)
    run("quantize", name, "-o", "b.png", "--metadata", "keep")
    assert tags("b.png")["PNG:Comment"] == "Größe"
