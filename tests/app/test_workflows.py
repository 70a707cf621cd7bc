"""Several files, --check, --copy-rest and the commit hook."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import (PALETTIZE, QUANTIZE, RECORD, ROOT, add_chunk, chunk, photo, ramp, records,
                     refused, run, save, statuses, tree)


def test_several_files_go_to_a_folder_as_one_would():
    names = [save("a.png"), save("sub/b.jpg")]
    for command in ("quantize", "compress"):
        run(command, *names, "a.png", "-o", f"{command}/all")
        for name in names:
            run(command, name, "-o", f"{command}/each/")
        assert tree(f"{command}/all") == tree(f"{command}/each")
    assert set(tree("quantize/all")) == {"a.png", "b.png"}
    run("quantize", "a.png", "-o", "quantize", "--format", "gif")
    run("compress", *names)
    run("reconstruct", "sub/b.codebook.npy", "sub/b.labels.png", "-o", "back/")
    assert Path("quantize/a.gif").exists() and Path("back/b.png").exists()


def test_one_bad_file_of_several_stops_nothing_and_clashes_stop_everything():
    save("a.png")
    error = refused("quantize", "a.png", save("sub/a.jpg"), "-o", "out", status=2)
    assert "a.png and sub/a.jpg" in error
    assert "is an input" in run("quantize", "a.png", save("b.png"), "-fo", ".", status=1).stderr
    assert "missing.png" in run("quantize", "missing.png", "a.png", "-o", "out", status=1).stderr
    assert list(tree("out")) == ["a.png"]


def test_named_files_in_place():
    names = [save("-a.png"), save("b.jpg"), save("c", format="PNG"), "missing.png"]
    before = tree(".")
    done = run("quantize", "--in-place", "--", *names, status=1)
    assert [name for name, data in tree(".").items() if data != before[name]] == ["-a.png"]
    assert b"b.jpg: left unchanged, as it is not a PNG" in done.stdout
    assert "missing.png: cannot read" in done.stderr


@pytest.mark.parametrize("arguments", [
    "batch in --mode quantize --in-place", "batch in -o out", "quantize in/a.png --in-place",
    "batch in -o out --mode quantize --copy-rest", "quantize in/a.png -o b.gif",
    "compress in/a.png"])
def test_check_writes_nothing_and_fails_until_a_run_is_made(arguments):
    def check(status):
        before = sorted(Path().rglob("*")), tree(".")
        done = run(*arguments.split(), "--check", "-q", status=status)
        assert (sorted(Path().rglob("*")), tree(".")) == before
        assert (b"in/a.png" in done.stdout) == bool(status)

    save("in/a.png")
    check(1)
    run(*arguments.split())
    check(0)
    save("in/a.png", photo(60, 40))
    check(1)


SITE = ["site", "-o", "out", *QUANTIZE, "--copy-rest"]


def test_copy_rest_gives_a_site_in_which_every_name_still_works():
    save("site/img/photo.png", photo(90, 60))
    save("site/img/ramp.png", ramp())
    save("site/img/tight.jpg", photo(90, 60), quality=30)
    save("site/img/loose.bmp", photo(90, 60))
    save("site/img/twin.bmp", photo(90, 60))
    save("site/img/twin.bmp.png", photo(80, 60))
    colours = np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)
    Image.fromarray(colours).resize((200, 200)).save("site/img/poor.png")
    save("site/img/moving.gif", save_all=True, append_images=[Image.fromarray(255 - photo())])
    save("site/.well-known/logo.png")
    for name in ("logo.svg", ".htaccess", "run.cgi", ".git/HEAD", "lib/.git", "lib/.hg/store"):
        Path("site", name).parent.mkdir(exist_ok=True)
        Path("site", name).write_text(name)
    os.chmod("site/run.cgi", 0o700)
    os.symlink(".git", "site/history")
    os.mkfifo("site/pipe")
    assert "grew" not in run("batch", *SITE, "--min-quality", 75).stderr
    source = {n: data for n, data in tree("site").items() if ".git" not in n and ".hg" not in n}
    made = tree("out")
    assert set(made) == {*source, "img/loose.bmp.png"}
    assert {n for n in source if made[n] != source[n]} == {"img/photo.png", "img/twin.bmp.png"}
    assert Image.open("out/img/twin.bmp.png").width == 80
    assert os.stat("out/run.cgi").st_mode & 0o777 == 0o700

    os.remove("site/.well-known/logo.png")
    done = statuses(*SITE, "--min-quality", 75, "--resume")
    assert done == {"skipped": len(source) - 1, "removed": 1, "not_image": 1}
    assert not Path("out/.well-known").exists() and Path("out", RECORD).exists()


def test_a_damaged_picture_is_copied_and_fails_every_time():
    path = Path(save("site/a.png"))
    path.write_bytes(path.read_bytes()[:500])
    for _ in range(2):
        [told] = records("batch", *SITE, "--resume", status=1)
        assert "cut off" in told["error"] and tree("out") == tree("site")


@pytest.mark.parametrize("name, settings", [
    ("a.jpg", {}), ("a.jpg", {"progressive": True}), ("a.webp", {})])
def test_copied_photographs_give_nothing_away(name, settings):
    exif = Image.Exif()
    exif.update({0x112: 8, 0x13B: "secret", 0x8825: {1: "N"}})
    path = Path(save(f"site/{name}", photo(200, 150), exif=exif, quality=30, xmp=b"secret",
                     comment="secret", **settings))
    path.write_bytes(path.read_bytes() + b"secret")
    run("batch", *SITE)
    copy = Image.open(f"out/{name}")
    assert b"secret" not in tree("out")[name] and dict(copy.getexif()) == {0x112: 8}
    assert np.array_equal(copy, Image.open(path))
    run("batch", *SITE, "--resume", "--metadata", "keep")
    assert tree("out") == tree("site")


def test_the_hooks_under_the_real_pre_commit():
    home = os.getcwd()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment.update(HOME=home, PRE_COMMIT_HOME=f"{home}/cache",
                       PATH=f"{Path(PALETTIZE).parent}:/usr/bin:/bin")

    def call(folder, *command):
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    def commit(folder):
        call(folder, "git", "add", "-A")
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return call(folder, "git", *identity, "commit", "-m", "Test")

    for folder in ("hooks", "project"):
        call(".", "git", "init", folder)
    Path("hooks/.pre-commit-hooks.yaml").write_text((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert commit("hooks").returncode == 0
    revision = call("hooks", "git", "rev-parse", "HEAD").stdout.strip()
    Path("project/.pre-commit-config.yaml").write_text(f"""
      repos:
        - repo: {home}/hooks
          rev: "{revision}"
          hooks: [{{id: palettize-check}}, {{id: palettize, args: [--quality, "75", --]}}]
    """)
    names = [save("project/-a b.png", photo(90, 60)), save("project/node_modules/c.png")]
    assert call("project", "pre-commit", "install").returncode == 0
    first = commit("project")
    assert first.returncode == 1 and first.stderr.count("Failed") == 2
    assert "files were modified" in first.stderr
    assert [Image.open(name).mode for name in names] == ["P", "RGB"]
    second = commit("project")
    assert second.returncode == 0 and second.stderr.count("Passed") == 2


def test_nothing_is_removed_or_replaced_through_a_link():
    save("site/img/a.jpg")
    run("batch", *SITE, "--metadata", "keep")
    shutil.rmtree("out/img")
    os.symlink("../site/img", "out/img")
    original = tree("site")["img/a.jpg"]
    run("batch", "site", "-o", "out", *QUANTIZE, "--resume")
    assert tree("site")["img/a.jpg"] == original

    save("site/b.png", ramp())
    os.symlink("../site/img/a.jpg", "out/b.png")
    Path("site/index.html").write_text("mine")
    arguments = ["batch", "site", "-fo", "out", *QUANTIZE, "--exclude", "img"]
    assert "out/b.png: is an input" in run(*arguments, status=1).stderr
    assert "is an input" in refused(*arguments, "--report", "site/index.html")
    assert tree("site")["img/a.jpg"] == original


def test_a_mirror_follows_permissions_and_keeps_a_good_picture_over_a_damaged_one():
    add_chunk(save("site/.well-known/a.png"), chunk(b"tEXt", b"Author\0secret"))
    save("site/b.bmp")
    Path("site/.git").mkdir()
    for name in ("site/notes", "site/.git/config"):
        Path(name).write_text("text")
    os.symlink(".git/config", "site/link")
    run("batch", *SITE)
    good = tree("out")
    assert b"secret" not in good[".well-known/a.png"] and "link" not in good
    Path("site/b.bmp").write_bytes(b"")
    os.chmod("site/notes", 0o700)
    run("batch", *SITE, "--resume", status=1)
    assert tree("out") == good and os.stat("out/notes").st_mode & 0o777 == 0o700
    run("batch", *SITE[:-1], "--resume", status=1)
    assert not Path("out/notes").exists()
