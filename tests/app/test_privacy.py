"""What a site and a report must not give away."""

import base64
import io
import os
import re
import subprocess
from pathlib import Path

import clips
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import QUANTIZE, photo, records, run, save, tree, unsanitized, with_alpha, write

SITE = ["batch", "site", "-o", "out", *QUANTIZE, "--copy-rest", "--resume"]
GPS_TAGS = ["-GPSLatitude=48.8584", "-GPSLatitudeRef=N", "-GPSLongitude=2.2945",
            "-GPSLongitudeRef=E"]


def write_text(path, text="secret"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def make_site():
    for name in ("site/index.html", "site/.env", "site/.ssh/id_rsa", "site/a/.npmrc",
                 "site/.well-known/security.txt", "site/.well-known/.token", "site/.htaccess",
                 "site/.nojekyll", "private/key", "private/deep/key"):
        write_text(name)
    for link, target in (("key.txt", "../private/key"), ("deep", "../private/deep"),
                         ("settings.txt", ".env"), ("home.html", "index.html")):
        os.symlink(target, f"site/{link}")


PUBLIC = {"index.html", "home.html", ".well-known/security.txt", ".htaccess", ".nojekyll"}


def test_dot_files_and_links_that_lead_out_are_skipped_and_listed():
    make_site()
    skipped = {record["input"] for record in records(*SITE) if record["status"] == "skipped"}
    assert set(tree("out")) == PUBLIC
    assert skipped == {f"site/{name}" for name in (
        ".env", ".ssh", "a/.npmrc", ".well-known/.token", "key.txt", "deep", "settings.txt")}
    assert "site/.env: skipped" in run(*SITE).stdout.decode()


def test_only_an_include_that_names_them_publishes_them():
    make_site()
    write_text("list.txt", ".env\nkey.txt\ndeep/key\nindex.html")
    run(*SITE, "--files-from", "list.txt")
    assert set(tree("out")) == {"index.html"}
    run(*SITE, "--include", "*")
    assert set(tree("out")) == PUBLIC
    run(*SITE, *(f"--include={name}" for name in ("*", ".ssh", "deep", "key.txt")))
    assert set(tree("out")) == PUBLIC | {".ssh/id_rsa", "deep/key", "key.txt"}
    run(*SITE)
    assert set(tree("out")) == PUBLIC


def tag(path, *tags):
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, path], check=True)


def read_location(path):
    return subprocess.run(["exiftool", "-s", "-a", "-*GPSL*", "-*Coordinates*", "-Location*", path],
                          capture_output=True, text=True).stdout


@pytest.mark.parametrize("tags", [GPS_TAGS, ["-XMP:GPSLatitude=48.8584"]], ids=["EXIF", "XMP"])
@pytest.mark.parametrize("extension", ["heic", "avif", "tif", "jp2"])
def test_a_copied_picture_loses_its_location_and_keeps_its_pixels(extension, tags):
    Path("site").mkdir()
    source = Path(write(extension, photo(64, 64))).rename(f"site/a.{extension}")
    tag(source, *tags)
    assert "48" in read_location(source)
    run(*SITE)
    copy = f"out/a.{extension}"
    assert read_location(copy) == "" and b"48,51" not in Path(copy).read_bytes()
    assert records("compare", source, copy)[0]["mse"] == 0
    run(*SITE, "--metadata", "keep")
    assert Path(copy).read_bytes() == source.read_bytes()


def make_video(path, *options):
    Path(path).parent.mkdir(exist_ok=True)
    clips.ffmpeg("-f", "lavfi", "-i", "testsrc2=size=32x32:duration=0.2", *options, path)


@pytest.mark.parametrize("name, options", [
    ("a.mp4", ["-metadata", "location=+48.8584+002.2945/"]),
    ("a.mov", ["-metadata", "location=+48.8584+002.2945/"]),
    ("b.mov", ["-movflags", "use_metadata_tags", "-metadata",
               "com.apple.quicktime.location.ISO6709=+48.8584+002.2945+035.000/"])])
def test_a_copied_video_loses_its_location_and_keeps_its_frames(name, options):
    make_video(f"site/{name}", *options)
    make_video("site/plain.mp4")
    assert "48" in read_location(f"site/{name}")
    run(*SITE)
    assert read_location(f"out/{name}") == ""
    frames = [clips.ffmpeg("-i", f"{root}/{name}", "-f", "rawvideo", "-")
              for root in ("site", "out")]
    assert frames[0] == frames[1]
    assert tree("out")["plain.mp4"] == tree("site")["plain.mp4"]


def test_a_location_that_cannot_be_removed_is_a_failure_and_is_not_left_published():
    make_video("site/a.mkv", "-metadata", "location=+48.8584+002.2945/")
    write_text("site/notes.html", "<rdf:RDF> exif:GPSLatitude, location +48.8 </rdf:RDF>")
    run(*SITE, "--metadata", "keep")
    assert tree("out") == tree("site")
    assert re.search(r"a\.mkv.*--metadata keep", run(*SITE, status=1).stderr)
    assert tree("out") == {"notes.html": tree("site")["notes.html"]}


@pytest.mark.parametrize("damage", [lambda data: data[:len(data) * 3 // 4],
                                    lambda data: b"\0\0" + data[2:]], ids=["cut", "signature"])
@pytest.mark.parametrize("extension", ["jpg", "png", "webp"])
def test_a_damaged_picture_is_copied_without_its_location(extension, damage):
    source = Path(save(f"site/a.{extension}", photo(96, 64)))
    tag(source, *GPS_TAGS)
    seconds = np.array([756, 25], ">u4").tobytes()  # 48.8584 degrees end in 30.24 seconds.
    assert seconds in source.read_bytes()
    source.write_bytes(damage(source.read_bytes()))
    run(*SITE, status=1)
    assert seconds not in Path(f"out/a.{extension}").read_bytes()


def list_embedded_frames(page):
    files = re.findall(r"base64,([^\"]+)", Path(page).read_text())
    return [np.array(frame.convert("RGBA")) for file in files
            for frame in ImageSequence.Iterator(Image.open(io.BytesIO(base64.b64decode(file))))]


@pytest.mark.parametrize("command", [
    ["quantize", "in/still.png", "-o", "a.png"], ["compress", "in/still.png", "-o", "pair"],
    ["animate", "in/moving.png", "-o", "a.png"], ["batch", "in", "-o", "out", *QUANTIZE]], ids=str)
def test_a_report_holds_no_colour_under_alpha_0(command):
    hidden = with_alpha(photo())
    save("in/still.png", hidden)
    clips.animation("in/moving.png", [hidden, hidden[::-1].copy()])
    run(*command, "--report", "r.html")
    invisible = np.vstack([frame[frame[..., 3] == 0] for frame in list_embedded_frames("r.html")])
    assert len(invisible) > 0 and not invisible.any()


@unsanitized
def test_a_report_holds_only_paths_relative_to_it():
    root = Path.cwd()
    save("in/a.png")
    write_text("in/broken.png")
    write_text("inks.hex", "000000\nffffff")
    run("batch", root / "in", f"--output={root}/out", *QUANTIZE, "--palette", root / "inks.hex",
        "--report", root / "pages/all.html", status=1)
    run("quantize", root / "in/a.png", f"-qo{root}/b.png", "--report", "pages/one.html")
    run("quantize", root / "in/a.png", root / "b.png", "-o", "two", "--report", "pages/two.html")
    for name in ("all", "one", "two"):
        page = Path(f"pages/{name}.html").read_text()
        assert root.name not in page and "../in" in page
