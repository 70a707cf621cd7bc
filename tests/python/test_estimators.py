import inspect
import pickle
import subprocess
import sys
import warnings

import numpy as np
import palettize
import pytest
from palettize.cluster import KMeans, MeanShift, estimate_bandwidth
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster, datasets, metrics
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from test_module import IMAGE, SMALL

PIXELS = IMAGE[::3, ::3].reshape(-1, 3)


def blobs(count=600, axes=2, centres=5, spread=1.0):
    return datasets.make_blobs(count, axes, centers=centres, cluster_std=spread, random_state=1)[0]


@pytest.mark.parametrize("estimator", [KMeans(), MeanShift()], ids=str)
def test_scikit_learns_own_checks(estimator):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        check_estimator(estimator, **get_expected_failures(estimator))


def get_expected_failures(estimator):
    """Those of scikit-learn's own KMeans. Before version 1.6 there was no such list."""
    if (not isinstance(estimator, KMeans)
            or "expected_failed_checks" not in inspect.signature(check_estimator).parameters):
        return {}
    reason = "random starts differ between a weighted row and a repeated one"
    return {"expected_failed_checks": {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}}


@pytest.mark.parametrize("n_init, start_count", [(1, 1), (3, 3), ("auto", 10)])
def test_a_callable_init_is_called_once_per_start(n_init, start_count):
    rows, starts = blobs(centres=9), []

    def init(X, n_clusters, *, random_state):
        starts.append(X[random_state.permutation(len(X))[:n_clusters]])
        return starts[-1]

    model = KMeans(6, init=init, n_init=n_init, random_state=0).fit(rows)
    assert len(starts) == start_count
    assert model.inertia_ == min(KMeans(6, init=start).fit(rows).inertia_ for start in starts)


@pytest.mark.parametrize("estimator", [KMeans(5), MeanShift(bandwidth=1)], ids=str)
def test_labels_are_an_ordinary_array(estimator):
    labels = estimator.fit(blobs(spread=0.1)).labels_
    assert labels.flags.c_contiguous and labels.flags.writeable
    assert np.bincount(labels).tolist() == [120] * 5


@pytest.mark.parametrize("count, axes, clusters", [
    (200, 2, 5), (3000, 1, 7), (30_000, 8, 16), (100_000, 5, 4), (9000, 70, 40)])
def test_inertia_is_as_low_as_scikit_learns(count, axes, clusters):
    rows = blobs(count, axes, clusters + 3, 2.5)
    model = KMeans(clusters, random_state=0).fit(rows)
    assert model.inertia_ <= 1.005 * cluster.KMeans(clusters, n_init=1, random_state=0).fit(
        rows).inertia_
    distances = cdist(rows, model.cluster_centers_, "sqeuclidean")
    assert (model.labels_ != distances.argmin(axis=1)).sum() <= 1
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum()) == -model.score(rows)
    assert (model.predict(rows) == model.labels_).all()


@pytest.mark.parametrize("rows", [PIXELS, PIXELS.astype(float), np.float32(PIXELS / 255)],
                         ids=["levels", "floats", "fractions"])
def test_colours_keep_unrounded_centres(rows):
    model = KMeans(16, n_init=10, random_state=0).fit(rows)
    assert model.inertia_ <= 1.005 * cluster.KMeans(16, n_init=2, random_state=0).fit(rows).inertia_
    means = [rows[model.labels_ == i].mean(axis=0, dtype=float) for i in range(16)]
    assert np.abs(model.cluster_centers_ - means).max() < rows.max() / 255
    assert (model.cluster_centers_ * (255 / rows.max()) % 1 > 0).all()


@pytest.mark.parametrize("steps", [1, 3, 300])
@pytest.mark.parametrize("rows", [blobs(spread=3), PIXELS.astype(float)], ids=["blobs", "colours"])
def test_given_centres_follow_lloyds_path(rows, steps):
    settings = {"n_clusters": 4, "init": rows[::len(rows) // 4][:4] + 0.123, "n_init": 1,
                "max_iter": steps}
    for weights in (None, np.arange(len(rows)) % 3):
        ours, theirs = (kind(**settings).fit(rows, sample_weight=weights)
                        for kind in (KMeans, cluster.KMeans))
        assert np.allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=0.02)
        assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-4)


@pytest.mark.parametrize("offset, scale", [(1e9, 1), (0, 1e-30), (0, 1e30)])
def test_precision_does_not_depend_on_the_units(offset, scale):
    rows = blobs(spread=0.2)
    plain, moved = (KMeans(5, random_state=0).fit(r) for r in (rows, rows * scale + offset))
    assert metrics.rand_score(plain.labels_, moved.labels_) == 1
    means = [(rows * scale + offset)[moved.labels_ == i].mean(axis=0) for i in range(5)]
    assert np.allclose(moved.cluster_centers_, means, rtol=1e-12, atol=0)


def test_a_few_far_rows_among_many_get_their_cluster():
    rows = blobs(300_000, 4, 3)
    rows[[7, 200_001]] += 5000
    assert sorted(np.bincount(KMeans(4, random_state=0).fit_predict(rows)))[0] == 2


@pytest.mark.parametrize("init", ["k-means++", "random", "mean", "split"])
@pytest.mark.parametrize("power", [1, 2, 3.5])
def test_other_distances_and_starts(power, init):
    rows, weights = blobs(axes=3), [1, 4, 0.5]
    model = KMeans(5, init=init, distance=power, weights=weights, random_state=0).fit(rows)
    distances = cdist(rows, model.cluster_centers_, "minkowski", p=power, w=weights)
    assert np.allclose(model.transform(rows), distances)
    assert (model.labels_ == distances.argmin(axis=1)).all()
    assert model.inertia_ == pytest.approx((distances.min(axis=1) ** power).sum())
    for label, centre in enumerate(model.cluster_centers_):
        own = rows[model.labels_ == label]
        costs = [(np.abs(own - centre - shift) ** power).sum(axis=0) for shift in (0, -0.1, 0.1)]
        assert (costs[0] <= np.min(costs, axis=0) + 1e-3).all()


@pytest.mark.parametrize("rows, settings", [
    (blobs(300), {}), (blobs(300, 5), {"bandwidth": 3}), (blobs(300, 1), {"bandwidth": 0.5}),
    (blobs(), {"bandwidth": 1, "bin_seeding": True, "min_bin_freq": 4, "cluster_all": False}),
    (blobs(), {"bandwidth": 2, "seeds": blobs(9), "max_iter": 2}),
    (blobs(60, 30), {"bandwidth": 0.1, "bin_seeding": True}),
    (PIXELS[::4].astype(float), {"bandwidth": 30, "bin_seeding": True})])
def test_mean_shift_finds_scikit_learns_modes(rows, settings):
    ours, theirs = MeanShift(**settings).fit(rows), cluster.MeanShift(**settings).fit(rows)
    assert ours.cluster_centers_.shape == theirs.cluster_centers_.shape
    assert np.allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=rows.std() / 100)
    assert (ours.labels_ != theirs.labels_).mean() < 0.005


def test_votes_follow_a_shape_that_the_nearest_centre_would_cut():
    random = np.random.default_rng(0)
    rows = np.vstack([random.normal(0, (3, 0.3), (3000, 2)), random.normal((7, 4), 0.3, (500, 2))])
    labels = MeanShift(bandwidth=2.5, assign="votes").fit_predict(rows)
    assert not set(labels[:3000]) & set(labels[3000:])
    labels = MeanShift(bandwidth=2.5, bin_seeding=True).fit_predict(rows)
    assert set(labels[:3000]) & set(labels[3000:])


@pytest.mark.parametrize("settings", [{}, {"quantile": 0.05, "n_samples": 200}, {"quantile": 0},
                                      {"quantile": 1}])
def test_estimate_bandwidth(settings):
    assert estimate_bandwidth(blobs(), **settings) == pytest.approx(
        cluster.estimate_bandwidth(blobs(), **settings), rel=1e-5, abs=1e-6)


def test_pipelines_searches_and_pickles():
    search = GridSearchCV(make_pipeline(StandardScaler(), KMeans(random_state=0)),
                          {"kmeans__n_clusters": [2, 5]}).fit(blobs())
    assert search.best_params_ == {"kmeans__n_clusters": 5}
    assert (pickle.loads(pickle.dumps(search)).predict(blobs()) == search.predict(blobs())).all()


@pytest.mark.parametrize("count", [50, 100_000])
def test_a_nan_is_an_error_with_its_place(count):
    rows = blobs(count)
    rows[41, 1] = np.nan
    with pytest.raises(ValueError, match="NaN at row 41, column 1"):
        KMeans(2).fit(rows)


def test_the_indices():
    rows = blobs(3000, 4, spread=2)
    first, second = KMeans(5, random_state=0).fit_predict(rows), rows[:, 0] > 0
    [[_, a], [b, both]] = metrics.cluster.pair_confusion_matrix(first, second)
    assert palettize.compare_labels(first, second) == pytest.approx(
        (metrics.rand_score(first, second), both / (a + b + both),
         metrics.fowlkes_mallows_score(first, second)))
    together, distances = pdist(first[:, None]) == 0, pdist(rows)
    assert palettize.cluster_quality(rows, first) == pytest.approx(
        (metrics.davies_bouldin_score(rows, first),
         distances[~together].min() / distances[together].max()), rel=1e-4)


def test_compare_and_one_palette_for_several():
    result = palettize.reconstruct(*palettize.compress(SMALL))
    found = palettize.compare(SMALL, result)
    assert found.mse == pytest.approx(((SMALL - result.astype(float)) ** 2).mean())
    assert found == palettize.compare(SMALL[..., ::-1], result[..., ::-1], channel_order="rgb")
    images = [np.full((2, 6, 3), (9, 8, 200), np.uint8), np.full((2, 2, 3), 90, np.uint8)]
    codebook, shares = palettize.palette(images, 4)
    assert codebook.tolist() == [[9, 8, 200], [90, 90, 90]] and shares.tolist() == [0.75, 0.25]


def test_regions_masks_and_weights(tmp_path):
    left = np.indices(SMALL.shape[:2])[1] < 30
    codebook, labels = palettize.compress(SMALL, 4, mask=left, smooth=(4, 20), min_region=30)
    assert np.bincount(palettize.regions(labels).ravel()).min() >= 30
    assert len(palettize.save_masks(codebook, labels, tmp_path / "masks")) == len(codebook)
    assert (palettize.compress(SMALL, mask=left)[0] == palettize.compress(SMALL[:, :30])[0]).all()


def test_the_rest_needs_no_scikit_learn():
    script = ("import sys; sys.modules['sklearn'] = sys.modules['scipy'] = None\n"
              "import palettize; print(palettize.__version__)")
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert printed.decode().strip() == palettize.__version__ and printed.count(b".") == 2
