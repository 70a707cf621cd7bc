"""Usage, pipes, and never losing or half writing a file."""

import io
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest
from support import PALETTIZE, SAMPLE, assert_close, refused, rgba, run, save, tree, unsanitized


@pytest.mark.parametrize("arguments, cause", [
    ("", "name a command"),
    ("quantise a.png", "'quantise' is not a command"),
    ("help quantize", "'help' is not a command"),
    ("--json quantize a.png -o b.png", "--json must come after"),
    ("quantize --qualty 70 a.png -o b.png", "--qualty is not an option"),
    ("quantize a.png -o b.png --quality 60-80", "--min-quality"),
    ("quantize a.png", "--output"),
    ("compress a.png -q 80", "quantize IMAGE -o FILE --quality 80"),
    ("quantize a.png -q80 -o b.png", "--quality 80"),
    ("compress a.png --goal squared --quality 70", "exclude --goal squared"),
    ("quantize a.png b.png -o c.png", "b.png"),
    ("quantize a.png -o b.jpg", ".jpg"),
    ("quantize a.png -o b.png -k 257", "1 to 256"),
    ("quantize a.png -o b.png --format gif", "contradicts"),
    ("quantize a.png -o b.png --max-bytes lots", "200k"),
    ("quantize a.png -o b.png --palette bw --keep f00", "excludes"),
    ("compress a.png -k 0", "1 to 65536"),
    ("compress a.png -k many", "whole number"),
    ("compress a.png --dither-strength nan", "0 to 1"),
    ("compress a.png --effort most", "fast, normal, max"),
    ("compress a.png --bandwidth 9", "--method meanshift"),
    ("compress a.png --codebook c.npy", "--labels"),
    ("compress a.png --codebook c.npy --labels ./c.npy", "two outputs"),
    ("palette a.png -o b.doc", ".gpl"),
    ("batch . -o out --shard 3/2", "I/N"),
    ("batch . -o out --shard 1/2 --shared-palette", "--palette FILE"),
    ("batch . -o out --mode reconstruct -k 4", "does not apply"),
    ("batch . --in-place", "--mode quantize"),
])
def test_wrong_usage(arguments, cause):
    save("a.png")
    assert cause in refused(*arguments.split(), status=2)


@pytest.mark.parametrize(
    "command", ["", "compress", "reconstruct", "quantize", "batch", "palette", "compare"])
def test_help_has_examples(command):
    assert b"Examples:\n  palettize" in run(*command.split(), "--help").stdout


def test_a_file_is_replaced_only_with_force_and_keeps_its_permissions():
    save("a.png")
    Path("a.labels.png").write_text("mine")
    os.chmod("a.labels.png", 0o640)
    assert "a.labels.png: already exists" in refused("compress", "a.png")
    run("compress", "a.png", "--force")
    assert rgba("a.labels.png").shape == (32, 48, 4)
    assert os.stat("a.labels.png").st_mode & 0o777 == 0o640


def test_an_input_is_never_replaced():
    os.symlink(save("a.png"), "link.png")
    for output in ("a.png", "link.png"):
        assert "is an input" in refused("quantize", "a.png", "-fo", output)
    run("palette", "a.png", "-o", "colours.png")
    assert "is an input" in refused(
        "quantize", "a.png", "--palette", "colours.png", "-fo", "colours.png")


def test_a_full_disk_leaves_everything_as_it_was():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    arguments = ["compress", SAMPLE, "-fo", "."]
    assert "coffee.labels.png: cannot write" in refused(*arguments, preexec_fn=limit_file_size)
    run(*arguments, "-k", 3)
    assert "cannot write" in refused(*arguments, preexec_fn=limit_file_size)
    assert "No space" in refused("quantize", SAMPLE, "-o", "/dev/full")


def test_pipes_carry_the_image_alone():
    run("quantize", save("a.png"), "-o", "b.webp")
    piped = run("quantize", "-", "-o", "-", "--format", "webp", input=Path("a.png").read_bytes())
    assert_close(rgba(io.BytesIO(piped.stdout)), rgba("b.webp"))
    assert "256 colours" in piped.stderr
    assert run("quantize", "a.png", "-o", "c.png", "--quiet").stdout == b""


def test_the_thread_count_changes_nothing():
    for threads in (1, 2, 64):
        assert run("compress", SAMPLE, "--threads", threads, "-o", threads).stderr == ""
    assert tree("1") == tree("2") == tree("64")


def test_a_quality_floor_writes_nothing():
    error = refused("quantize", save("a.png"), "-k", 2, "--min-quality", 80, "-o", "b.png")
    assert "a.png: quality" in error


def test_names_stay_text_on_a_terminal():
    assert "a\\x1b[2J\\x0a.png" in refused("compress", "a\x1b[2J\n.png")


def test_no_library_is_loaded_from_the_current_folder():
    for name in ("libz.so.1", "libtbb.so.12", "palettize-gif.so"):
        Path(name).write_text("not a library")
    assert run("quantize", save("a.png"), "-o", "a.gif").stderr == ""


def test_dev_stdout_may_be_a_redirected_file():
    with open("out.png", "wb") as out:
        subprocess.run([PALETTIZE, "quantize", save("a.png"), "-o", "/dev/stdout"], stdout=out,
                       check=True)
    assert Path("out.png").read_bytes() == run("quantize", "a.png", "-o", "-").stdout


REPLACING = [["quantize", "in.png", "-fo", "dir/a.png"],
             ["batch", "dir", "--mode", "quantize", "--in-place"]]


@pytest.mark.parametrize("arguments", REPLACING)
@pytest.mark.parametrize("acl", [["-m", "u:12345:rw", "dir/a.png"], ["-dm", "u:12345:rw", "dir"]])
def test_a_replaced_file_keeps_exactly_its_acl_and_attributes(arguments, acl):
    def attributes():
        names = os.listxattr("dir/a.png")
        return os.stat("dir/a.png").st_mode, {n: os.getxattr("dir/a.png", n) for n in names}

    save("in.png")
    os.chmod(save("dir/a.png"), 0o600)
    if subprocess.run(["setfacl", *acl]).returncode != 0:
        pytest.skip("this file system has no ACLs")
    os.setxattr("dir/a.png", "user.origin", b"camera\0 1")
    before = attributes()
    run(*arguments)
    assert tree("dir")["a.png"] != Path("in.png").read_bytes()
    assert attributes() == before


@unsanitized
@pytest.mark.parametrize("arguments", REPLACING)
def test_a_replacement_and_then_its_folder_are_synced(arguments):
    save("in.png")
    save("dir/a.png")
    subprocess.run(["strace", "-fyo", "calls", "-e", "trace=/^(fsync|rename)", PALETTIZE,
                    *arguments], check=True)
    assert re.search(r"fsync\S*/dir/\.palettize-.*rename.*fsync\S*/dir>",
                     Path("calls").read_text(), re.DOTALL)


def test_a_newcomer_is_pointed_to_quantize():
    assert "use 'quantize" in run("compress", save("a.png"), "--quality", 30).stderr
    assert b"not pngquant's" in run("quantize", "--help").stdout
