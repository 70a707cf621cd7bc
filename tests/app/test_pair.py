"""The pair, against the NumPy, cv2 and scikit-learn scripts that users have."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.io
from PIL import Image
from sklearn.cluster import KMeans
from support import ROOT, assert_close, photo, records, refused, rgba, run, save, with_alpha

PAIR = ["a.codebook.npy", "a.labels.png"]


def rebuilt(*arguments):
    run("reconstruct", *arguments, "-fo", "back.png")
    return cv2.imread("back.png", cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("colours", [1, 2, 16, 256, 300])
@pytest.mark.parametrize("alpha", [False, True])
def test_a_script_reads_our_pair(colours, alpha):
    save("a.png", with_alpha(photo()) if alpha else photo())
    [record] = records("compress", "a.png", "-k", colours)
    codebook = np.load(PAIR[0])
    assert codebook.dtype == np.uint8 and codebook.shape == (colours, 3 + (alpha and colours > 1))
    for labels in (
        cv2.imread(PAIR[1], cv2.IMREAD_UNCHANGED),
        skimage.io.imread(PAIR[1]),
        np.array(Image.open(PAIR[1])),
    ):
        assert np.array_equal(codebook[labels], rebuilt(*PAIR))
    assert record["bytes_out"] == sum(Path(name).stat().st_size for name in PAIR)
    if not alpha:
        assert record["psnr"] == pytest.approx(cv2.PSNR(cv2.imread("a.png"), rebuilt(*PAIR)))


def test_we_read_a_scripts_pair_and_cluster_as_well():
    image = cv2.imread(save("a.png", photo(96, 64)))
    model = KMeans(8, n_init=10, random_state=0).fit(image.reshape(-1, 3))
    codebook = model.cluster_centers_.round().astype(np.uint8)
    labels = model.labels_.reshape(image.shape[:2]).astype(np.uint8)
    np.save("c.npy", codebook)
    cv2.imwrite("l.png", labels)
    assert np.array_equal(rebuilt("c.npy", "l.png"), codebook[labels])
    [ours] = records("compress", "a.png", "-k", 8)
    assert ours["psnr"] > cv2.PSNR(image, codebook[labels]) - 0.05


def test_every_form_of_codebook_and_labels():
    codebook = photo(9, 1)[0]
    labels = np.arange(35).reshape(5, 7) % 9
    np.save("c.npy", codebook)
    np.save("l.npy", labels)
    for form in (codebook - 0.3, codebook.astype(">i4"), np.asfortranarray(codebook),
                 codebook.astype("f2"), codebook[:, None]):
        np.save("form.npy", form)
        assert np.array_equal(rebuilt("form.npy", "l.npy"), codebook[labels])

    cv2.imwrite("deep.png", labels.astype(np.uint16))
    cv2.imwrite("three.bmp", np.dstack([labels.astype(np.uint8)] * 3))
    cv2.imwrite("grey.tif", labels.astype(np.uint8))
    indexed = Image.fromarray(labels.astype(np.uint8))
    indexed.putpalette(codebook[::-1].tobytes())
    indexed.save("indexed.png")
    optimised = Image.fromarray(8 - labels.astype(np.uint8))
    optimised.putpalette(np.arange(8, -1, -1, np.uint8).repeat(3).tobytes())
    optimised.save("optimised.png")
    for name in ("deep.png", "three.bmp", "grey.tif", "indexed.png", "optimised.png"):
        assert np.array_equal(rebuilt("c.npy", name), codebook[labels]), name


@pytest.mark.parametrize("codebook, labels, cause", [
    (np.zeros((3, 3)), [[0, 7]], "l.npy: label 7 is outside the codebook, which has 3"),
    (np.zeros((3, 3)), [[0, -1]], "label -1"),
    (np.zeros((3, 3)), [0, 1], "reshape"),
    (np.zeros((3, 3)), [[0.5]], "not a label"),
    (np.zeros((3, 5)), [[0]], "c.npy: the array has shape (3, 5)"),
    (np.full((3, 3), 0.5), [[0]], "multiply it by 255"),
    (np.full((3, 3), 300), [[0]], "outside 0 to 255"),
    (np.full((3, 3), np.nan), [[0]], "outside 0 to 255"),
    (np.full((3, 3), None), [[0]], "plain integers"),
])
def test_a_bad_pair_is_refused(codebook, labels, cause):
    np.save("c.npy", codebook)
    np.save("l.npy", labels)
    assert cause in refused("reconstruct", "c.npy", "l.npy", "-o", "out.png")


def test_pictures_are_not_labels():
    np.save("c.npy", np.zeros((256, 3), np.uint8))
    assert "JPEG" in refused("reconstruct", "c.npy", save("l.jpg"), "-o", "out.png")
    assert "colour picture" in refused("reconstruct", "c.npy", save("l.png"), "-o", "out.png")


@pytest.mark.parametrize("labels", ["png", "npy"])
def test_the_pair_records_its_order_and_its_codebook(labels):
    pair = [PAIR[0], f"a.labels.{labels}"]
    run("compress", save("a.png"), "--format", labels)
    expected, bgr = rebuilt(*pair), np.load(PAIR[0])
    run("compress", "a.png", "-f", "--channel-order", "rgb", "--format", labels)
    assert np.array_equal(np.load(PAIR[0]), bgr[:, ::-1])
    assert np.array_equal(rebuilt(*pair), expected)

    np.save(PAIR[0], np.load(PAIR[0]).astype(float))
    assert np.array_equal(rebuilt(*pair), expected)
    np.save(PAIR[0], 255 - np.load(PAIR[0]))
    assert "--allow-edited-codebook" in refused("reconstruct", *pair, "-o", "out.png")
    assert np.array_equal(rebuilt(*pair, "--allow-edited-codebook"), 255 - expected)


@pytest.mark.parametrize("extension", ["tif", "bmp", "webp", "ppm", "jp2", "gif", "PNG"])
def test_reconstruct_writes_other_formats(extension):
    run("compress", save("a.png", photo(64, 64)))
    run("reconstruct", *PAIR, "-o", f"out.{extension}")
    assert_close(rgba(f"out.{extension}"), rgba(rebuilt(*PAIR)[..., ::-1]))


@pytest.mark.parametrize("colours", [16, 300])
def test_a_reconstructed_jpeg_is_what_cv2_writes(colours):
    run("compress", save("a.png", photo(901, 603)), "-k", colours)
    run("reconstruct", *PAIR, "-o", "out.jpg")
    assert Path("out.jpg").read_bytes() == cv2.imencode(".jpg", rebuilt(*PAIR))[1].tobytes()


def test_a_picture_too_wide_for_jpeg_is_refused():
    run("compress", save("a.png", photo(70000, 1)))
    assert "out.jpg: the JPEG could not" in refused("reconstruct", *PAIR, "-o", "out.jpg")


def test_a_format_without_alpha_says_what_it_did():
    run("compress", save("a.png", with_alpha(photo())))
    assert "laid over #000000" in run(
        "reconstruct", *PAIR, "-o", "out.ppm", "--background", "black").stderr
    assert not rgba("out.ppm")[:, 0, :3].any()
    assert "laid over #ffffff" in run("reconstruct", *PAIR, "-o", "out.gif").stderr
    run("reconstruct", *PAIR, "-o", "out.pam")
    assert b"TUPLTYPE RGB_ALPHA" in Path("out.pam").read_bytes()
    assert ".xyz" in refused("reconstruct", *PAIR, "-o", "out.xyz", status=2)


@pytest.mark.parametrize("name", ["bgr", "rgb-alpha-16bit"])
def test_a_frozen_version_1_pair_opens(name):
    shutil.copytree(ROOT / "tests/fixtures/v1", "v1")
    run("reconstruct", f"v1/{name}.codebook.npy", f"v1/{name}.labels.png", "-o", "out.png")
    assert_close(rgba("out.png"), rgba(f"v1/{name}.expected.png"))


def test_frozen_npy_labels_open_here_and_in_numpy():
    folder = ROOT / "tests/fixtures/v1"
    pair = [folder / "rgb-npy.codebook.npy", folder / "rgb-npy.labels.npy"]
    for labels in (np.load(pair[1]), np.load(pair[1], mmap_mode="r")):
        assert np.array_equal(rebuilt(*pair)[..., ::-1], np.load(pair[0])[labels])
