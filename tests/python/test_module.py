import pickle
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path

import numpy as np
import palettize
import pytest
from distributed import Client, LocalCluster
from PIL import Image, ImageCms

SAMPLE = Path(__file__).resolve().parents[2] / "samples/coffee.png"
IMAGE = np.ascontiguousarray(np.asarray(Image.open(SAMPLE))[..., ::-1])
SMALL = np.ascontiguousarray(IMAGE[::8, ::8])


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def test_arrays_in_and_out():
    codebook, labels = palettize.compress(IMAGE, 300)
    assert (codebook.shape, codebook.dtype) == ((300, 3), np.uint8)
    assert (labels.shape, labels.dtype) == (IMAGE.shape[:2], np.uint16)
    assert np.array_equal(palettize.reconstruct(codebook, labels), codebook[labels])
    assert np.array_equal(
        palettize.reconstruct(codebook + 0.2, labels.astype(np.int64)), codebook[labels])
    assert np.mean((IMAGE - codebook[labels].astype(float)) ** 2) < 8
    assert palettize.compress(IMAGE[..., 0], 4)[0].shape == (4, 3)
    assert np.array_equal(palettize.read_image(SAMPLE), IMAGE)


def test_options_are_the_commands():
    codebook, labels = palettize.quantize(SMALL, 8, keep=["#ff0000"], weights=(3, 4, 2), max_iter=5)
    assert [0, 0, 255] in codebook.tolist()
    assert np.array_equal(palettize.quantize(SMALL, palette=codebook)[0], codebook)
    assert len(palettize.quantize(SMALL, palette="gray4", dither="ordered")[0]) == 4
    codebook, labels = palettize.quantize(SMALL)
    assert same(palettize.quantize(SMALL[..., ::-1], channel_order="rgb"),
                (codebook[:, ::-1], labels))
    with pytest.warns(UserWarning, match="out of reach"):
        palettize.quantize(SMALL, 2, quality=90)


@pytest.mark.parametrize("view", [
    IMAGE[10:50, 20:70], IMAGE[::9, ::9], SMALL[::-1], SMALL[..., ::-1], SMALL.transpose(1, 0, 2),
    SMALL[..., 1], SMALL[:1], SMALL[:, :1], np.broadcast_to(SMALL[0], SMALL.shape),
    np.broadcast_to(np.uint8(7), SMALL.shape), np.broadcast_to(SMALL[..., :1], SMALL.shape),
])
def test_strided_views(view):
    assert same(palettize.compress(view), palettize.compress(view.copy()))


def test_contiguous_input_and_crops_are_not_copied():
    tracemalloc.start()
    palettize.compress(IMAGE)
    palettize.compress(IMAGE[5:, 5:])
    assert tracemalloc.get_traced_memory()[1] < IMAGE.nbytes / 10
    tracemalloc.stop()


def test_other_threads_run_meanwhile():
    worker = threading.Thread(target=palettize.compress, args=(IMAGE, 256),
                              kwargs={"effort": "max", "threads": 1})
    worker.start()
    turns = 0
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


@pytest.mark.parametrize("kind, call", [
    (TypeError, lambda: palettize.compress(SMALL / 255)),
    (TypeError, lambda: palettize.compress(SMALL, colours=4)),
    (TypeError, lambda: palettize.compress(SMALL, keep=[(1, 2, 3)])),
    (ValueError, lambda: palettize.compress(SMALL[..., :2])),
    (ValueError, lambda: palettize.compress(SMALL[:0])),
    (ValueError, lambda: palettize.compress(SMALL.reshape(-1, 3))),
    (ValueError, lambda: palettize.compress(SMALL, palette=["#000", "nope"])),
    (TypeError, lambda: palettize.compress(Image.new("I;16", (9, 9)))),
    (ValueError, lambda: palettize.quantize(SMALL, 257)),
    (ValueError, lambda: palettize.reconstruct([[0.5, 0.5, 0.5]], [[0]])),
    (ValueError, lambda: palettize.reconstruct([[1, 2, 3]], [[2**32]])),
    (palettize.Error, lambda: palettize.reconstruct([[1, 2, 3]], [[1]])),
    (palettize.Error, lambda: palettize.load("missing.npy", "missing.png")),
])
def test_ordinary_exceptions(kind, call):
    with pytest.raises(kind):
        call()


def test_save_and_load(tmp_path):
    codebook, labels = palettize.compress(SMALL)
    pair = tmp_path / "c.npy", tmp_path / "l.png"
    palettize.save(codebook[:, ::-1], labels, *pair, channel_order="rgb")
    assert same(palettize.load(*pair), (codebook, labels))
    with pytest.raises(palettize.Error, match="exists"):
        palettize.save(codebook, labels, *pair)
    for name in ("a.png", "a.gif", "a.webp"):
        palettize.save(codebook, labels, tmp_path / name)
        assert np.array_equal(palettize.read_image(tmp_path / name), codebook[labels])


def test_on_a_dask_cluster(tmp_path):
    images = [IMAGE[row:row + 100] for row in range(0, 400, 100)]
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1",
                           dashboard_address=None, local_directory=str(tmp_path))
    with cluster, Client(cluster) as client:
        results = client.gather(client.map(palettize.compress, images, colors=8))
    assert all(same(result, palettize.compress(image, 8)) for result, image in zip(results, images))


@pytest.mark.parametrize("effort", ["fast", "normal", "max"])
def test_max_bytes_holds_for_what_save_writes(tmp_path, effort):
    image = IMAGE[::2, ::2]
    files = [tmp_path / "codebook.npy", tmp_path / "labels.png"]
    for function, paths in ((palettize.quantize, files[1:]), (palettize.compress, files)):
        for limit in range(9000, 15000, 1500):
            arrays = function(image, 64, max_bytes=limit, effort=effort)
            palettize.save(*arrays, *paths, effort=effort, force=True)
            assert 0.9 * limit < sum(path.stat().st_size for path in paths) <= limit


def test_npy_labels_record_their_order_unless_a_script_saved_them(tmp_path):
    arrays = palettize.compress(SMALL, channel_order="rgb")
    files = tmp_path / "codebook.npy", tmp_path / "labels.npy"
    palettize.save(*arrays, *files, channel_order="rgb")
    assert same(palettize.load(*files, channel_order="rgb"), arrays)
    np.save(files[1], np.load(files[1]))
    assert same(palettize.load(*files, channel_order="rgb", stored_order="rgb"), arrays)


def test_one_name_cannot_hold_both_halves_of_a_pair(tmp_path):
    with pytest.raises(ValueError, match="two outputs"):
        palettize.save(*palettize.compress(SMALL), *[tmp_path / "a.npy"] * 2, force=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "CMYK", "LA", "1", "YCbCr"])
@pytest.mark.parametrize("order", [None, "rgb", "bgr"])
def test_a_pillow_image_comes_back_as_it_looks(tmp_path, mode, order):
    picture = Image.fromarray(SMALL[:12, :12, ::-1]).convert(mode)
    arrays = pickle.loads(pickle.dumps(palettize.quantize(picture, channel_order=order)))
    palettize.save(*arrays, tmp_path / "a.png")
    assert np.array_equal(Image.open(tmp_path / "a.png").convert("RGB"), picture.convert("RGB"))


@pytest.mark.parametrize("derive", [
    lambda codebook: codebook[:, :3], lambda codebook: codebook[:, 2::-1],
    lambda codebook: codebook[:, [2, 1, 0]][:, ::-1], lambda codebook: codebook.copy()[:],
    lambda codebook: (codebook.astype(float) + 0.25)[..., :3]])
def test_arrays_made_from_an_rgb_codebook_keep_their_order(tmp_path, derive):
    picture = Image.fromarray(SMALL[:12, :12, ::-1])
    codebook, labels = palettize.quantize(picture)
    palettize.save(derive(codebook), labels, tmp_path / "a.png")
    assert np.array_equal(Image.open(tmp_path / "a.png").convert("RGB"), picture)


def test_a_reconstructed_picture_keeps_its_order(tmp_path):
    picture = Image.fromarray(SMALL[:12, :12, ::-1])
    codebook, labels = palettize.quantize(picture)
    for again in (palettize.reconstruct(codebook, labels), codebook[labels], codebook[labels][2:]):
        palettize.save(*palettize.quantize(again), tmp_path / "a.png", force=True)
        assert np.array_equal(Image.open(tmp_path / "a.png").convert("RGB"), again)
    assert palettize.compare(picture, codebook[labels]).mse == 0


@pytest.mark.parametrize("derive", [
    lambda codebook: np.roll(codebook, 1, axis=1), lambda codebook: codebook[:, [1, 0, 2]],
    lambda codebook: codebook @ np.eye(3)[::-1], lambda codebook: np.vstack([codebook, codebook])])
def test_an_order_that_is_not_known_has_to_be_given(tmp_path, derive):
    codebook, labels = palettize.quantize(SMALL, 8, channel_order="rgb")
    with pytest.raises(ValueError, match="channel_order"):
        palettize.save(derive(codebook), labels, tmp_path / "a.png")
    palettize.save(derive(codebook), labels, tmp_path / "a.png", channel_order="rgb")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_pillow_image_has_its_profile_and_orientation_applied(tmp_path, mode):
    # Swapping two primaries makes a profile that no conversion can mistake for sRGB.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"####").replace(b"gXYZ", b"rXYZ").replace(b"####", b"gXYZ")
    exif = Image.Exif()
    exif[0x112] = 6
    stored = Image.fromarray(SMALL[:8, 30:42, ::-1]).convert(mode)
    stored.save(tmp_path / "a.png", icc_profile=profile, exif=exif)
    codebook, labels = palettize.quantize(Image.open(tmp_path / "a.png"), channel_order="bgr")
    expected = palettize.read_image(tmp_path / "a.png")[..., :3]
    assert expected.shape == (12, 8, 3) and np.array_equal(codebook[labels], expected)
    assert not np.array_equal(np.rot90(expected)[..., ::-1], stored.convert("RGB"))


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_convert_returns_the_bytes_that_its_figures_describe(tmp_path, format):
    made = palettize.convert(IMAGE[::2, ::2], format, max_bytes=9000)
    assert 8000 < len(made.data) <= 9000 and made.action == "converted"
    (tmp_path / "a").write_bytes(made.data)
    found = palettize.compare(IMAGE[::2, ::2], palettize.read_image(tmp_path / "a"))
    assert (made.psnr, made.quality) == pytest.approx((found.psnr, found.quality))


def test_convert_takes_files_and_preserves_what_it_is_told_to():
    first = palettize.convert(SAMPLE, quality=70)
    assert first == palettize.convert(SAMPLE.read_bytes(), quality=70)
    for preserve in ("size", "everything"):
        second = palettize.convert(first.data, quality=50, preserve=preserve)
        assert second.exact and second.reason == "it is indexed already"
    assert palettize.convert(first.data, quality=50).action == "converted"
    with pytest.raises(TypeError, match="convert"):
        palettize.quantize(SMALL, lossless=True)


def test_the_keywords_types_are_those_of_the_option_table():
    source = SAMPLE.parents[1] / "python"
    written = subprocess.run([sys.executable, source / "write_option_types.py"], check=True,
                             capture_output=True, text=True).stdout
    assert written == (source / "palettize/_options.py").read_text()


def test_a_palette_may_be_hex_colours_or_a_codebook_in_the_other_order():
    codebook, _ = palettize.quantize(SMALL, palette=["#ff0000", "#000"], channel_order="rgb")
    assert codebook.tolist() == [[255, 0, 0], [0, 0, 0]]
    assert palettize.quantize(SMALL, palette=codebook)[0].tolist() == [[0, 0, 255], [0, 0, 0]]


def test_animate_takes_arrays_iterables_and_files(tmp_path):
    frames = np.zeros((3, 8, 8, 3), np.uint8)
    frames[..., 0] = np.array([90, 170, 250])[:, None, None]

    def reusing_one_array():
        one = frames[0].copy()
        for frame in frames:
            one[:] = frame
            yield one

    path, other = tmp_path / "a.gif", tmp_path / "b.gif"
    made = palettize.animate(frames, path, [0.1, 0.25, 0.05], loop=1)
    assert made == (3, 0.4, path.stat().st_size, True, None, None, None)
    picture = Image.open(path)
    picture.seek(1)
    assert picture.convert("RGB").getpixel((0, 0)) == (0, 0, 170)
    assert picture.info["duration"] == 250
    for source in (reusing_one_array(), [Image.fromarray(f[..., ::-1]) for f in frames]):
        palettize.animate(source, other, iter([0.1, 0.25, 0.05]), loop=1, force=True)
        assert other.read_bytes() == path.read_bytes()
    assert palettize.animate(path, tmp_path / "c.webp", width=4).frames == 3
    assert palettize.animate(frames, other, 0.5, force=True).duration == 1.5


def test_animate_writes_nothing_on_failure(tmp_path):
    def failing():
        yield from np.random.default_rng(0).integers(0, 256, (40, 20, 20, 3), np.uint8)
        raise KeyError

    frames = np.zeros((3, 8, 8, 3), np.uint8)
    for error, arguments in ((KeyError, [failing()]), (ValueError, [frames, [1, 2]]),
                             (ValueError, [frames, -1]), (ValueError, [[]]),
                             (ValueError, [frames[0]]), (TypeError, [frames / 2]),
                             (palettize.Error, [[frames[0], frames[0, :4]]])):
        with pytest.raises(error):
            palettize.animate(arguments[0], tmp_path / "a.gif", *arguments[1:])
    assert list(tmp_path.iterdir()) == []


def test_editing(tmp_path):
    frames = np.arange(3 * 6 * 8 * 3, dtype=np.uint8).reshape(3, 6, 8, 3)
    codebook, labels = palettize.quantize(frames[0], 256, crop="5x3+2+1", rotate=90)
    assert np.array_equal(codebook[labels], np.rot90(frames[0, 1:4, 2:7], -1))
    clip = palettize.animate(frames, tmp_path / "a.gif", 0.2, crop="4x2+0+0", width=8,
                             resample="nearest", speed=2, bounce=True, hold=1)
    assert (clip.frames, clip.duration) == (4, pytest.approx(1.4))
    assert Image.open(tmp_path / "a.gif").size == (8, 4)
