"""scikit-learn's KMeans, MeanShift and estimate_bandwidth, on palettize's clustering.

Only this module needs scikit-learn, whose base classes and checks of input it uses.
"""

from __future__ import annotations

import numbers
import warnings
from typing import Any

import numpy as np
import scipy.sparse
import sklearn
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from sklearn.base import (BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin,
                          TransformerMixin)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state, validation

from . import _native
from ._inputs import NATIVE_TYPES

__all__ = ["KMeans", "MeanShift", "estimate_bandwidth"]

Array = NDArray[Any]


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-means, with scikit-learn's parameters, methods and attributes.

    Each start also escapes local optima, so one is usually enough. An array or a function as
    `init` gives plain Lloyd's algorithm from there. The function is called once per start, as
    `init(X, n_clusters, random_state=...)`. `verbose`, `copy_x` and `algorithm` change nothing.

    Beyond scikit-learn's: `init` may be "split" or "mean", `distance` is "euclidean", "manhattan"
    or a Minkowski power, `weights` has one for each feature, and `effort` is "fast", "normal" or
    "max".
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        distance: str | float = "euclidean",
        weights: ArrayLike | None = None,
        effort: str = "normal",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.distance = distance
        self.weights = weights
        self.effort = effort

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: Any = None) -> KMeans:
        rows = _checked(self, X, reset=True)
        clusters = _count("n_clusters", self.n_clusters, 1)
        if len(rows) < clusters:
            raise ValueError(f"n_samples={len(rows)} should be >= n_clusters={clusters}.")
        random = check_random_state(self.random_state)
        words, given = self._metric(rows, sample_weight)
        words.append(("effort", self.effort))
        start_count = self._count_starts()
        given.update(clusters=clusters, max_iter=_count("max_iter", self.max_iter, 1),
                     tolerance=self.tol)
        if isinstance(self.init, str):
            given.update(restarts=start_count, seed=int(random.randint(2**31 - 1)))
            best = _native.cluster(rows, [*words, ("init", self.init)], given)
        else:
            best = min(
                (_native.cluster(rows, words, {**given, "starts": self._get_starts(rows, random)})
                 for _ in range(start_count)), key=lambda partition: partition[2])
        centres, self.labels_, self.inertia_, self.n_iter_ = best
        self.cluster_centers_ = centres.astype(_float_type(rows))
        self._n_features_out = clusters
        if (distinct := len(np.unique(centres, axis=0))) < clusters:
            warnings.warn(f"Number of distinct clusters ({distinct}) found smaller than n_clusters "
                          f"({clusters}).", ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(self, X: ArrayLike, y: Any = None, sample_weight: Any = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: ArrayLike, y: Any = None, sample_weight: Any = None) -> Array:
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: ArrayLike, sample_weight: Any = None) -> Array:
        return self._assign(X, None)[1]

    def transform(self, X: ArrayLike) -> Array:
        """Each row's distance to each centre."""
        validation.check_is_fitted(self)
        rows = check_array(_checked(self, X, reset=False))
        power = {"euclidean": 2, "manhattan": 1}.get(str(self.distance)) or float(self.distance)
        distances: Array = cdist(rows, self.cluster_centers_, "minkowski", p=power, w=self.weights)
        return distances.astype(_float_type(rows), copy=False)

    def score(self, X: ArrayLike, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows."""
        return -self._assign(X, sample_weight)[2]

    def _count_starts(self) -> int:
        if self.n_init in ("auto", "warn"):
            # As in scikit-learn, since a function's starts get only Lloyd's algorithm.
            return 10 if callable(self.init) else 1
        count = _count("n_init", self.n_init, 1)
        return count if isinstance(self.init, str) or callable(self.init) else 1

    def _get_starts(self, rows: Array, random: np.random.RandomState) -> Array:
        starts = self.init
        if callable(starts):
            starts = starts(rows.astype(_float_type(rows), copy=False), self.n_clusters,
                            random_state=random)
        return np.asarray(check_array(starts, dtype=np.float64))

    def _assign(self, X: ArrayLike, sample_weight: Any) -> tuple[Array, Array, float, int]:
        validation.check_is_fitted(self)
        rows = _checked(self, X, reset=False)
        return _native.assign(rows, self.cluster_centers_, *self._metric(rows, sample_weight))

    def _metric(
        self, rows: Array, sample_weight: Any
    ) -> tuple[list[tuple[str, str]], dict[str, Any]]:
        given: dict[str, Any] = {}
        if self.weights is not None:
            given["weights"] = np.asarray(self.weights, float).tolist()
        if sample_weight is not None:
            weights = np.asarray(sample_weight, float)
            if weights.shape not in ((), (len(rows),)):
                raise ValueError(f"sample_weight has shape {weights.shape}, not ({len(rows)},)")
            given["row_weights"] = np.broadcast_to(weights, len(rows))
            check_array(rows)  # The library would let weightless rows be NaN.
        return [("distance", str(self.distance))], given

    # scikit-learn asks in the first way from version 1.6, and in the second before.
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"preserves_dtype": [np.float64, np.float32]}


class MeanShift(ClusterMixin, BaseEstimator):
    """Mean-shift with a flat kernel, with scikit-learn's parameters, methods and attributes.

    Every core is used unless `n_jobs` is positive. Beyond scikit-learn's: with `assign="votes"`,
    climbs start from random rows, by `random_state`, and each row joins the cluster whose windows
    held it most often.
    """

    def __init__(
        self,
        *,
        bandwidth: float | None = None,
        seeds: ArrayLike | None = None,
        bin_seeding: bool = False,
        min_bin_freq: int = 1,
        cluster_all: bool = True,
        n_jobs: int | None = None,
        max_iter: int = 300,
        assign: str = "nearest",
        random_state: Any = 0,
    ) -> None:
        self.bandwidth = bandwidth
        self.seeds = seeds
        self.bin_seeding = bin_seeding
        self.min_bin_freq = min_bin_freq
        self.cluster_all = cluster_all
        self.n_jobs = n_jobs
        self.max_iter = max_iter
        self.assign = assign
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> MeanShift:
        rows = _checked(self, X, reset=True)
        if self.bandwidth is not None and not self.bandwidth > 0:
            raise ValueError(f"bandwidth must be positive, not {self.bandwidth!r}")
        given = {
            "bandwidth": self.bandwidth,
            "quantile": 0.3 if self.bandwidth is None else None,
            "starts": None if self.seeds is None else check_array(self.seeds, dtype=np.float64),
            "bin_seeding": bool(self.bin_seeding),
            "min_bin_freq": _count("min_bin_freq", self.min_bin_freq, 1),
            "cluster_all": bool(self.cluster_all),
            "threads": max(self.n_jobs or 0, 0),
            "max_iter": _count("max_iter", self.max_iter, 0),
            "seed": int(check_random_state(self.random_state).randint(2**31 - 1)),
        }
        words = [("method", "meanshift"), ("assign", self.assign)]
        centres, labels, _, steps = _native.cluster(rows, words, given)
        self.cluster_centers_ = centres.astype(_float_type(rows))
        self.labels_ = labels.astype(np.intp)
        self.n_iter_ = max(steps - 1, 0)
        return self

    def predict(self, X: ArrayLike) -> Array:
        validation.check_is_fitted(self)
        rows = _checked(self, X, reset=False)
        return _native.assign(rows, self.cluster_centers_, [], {})[1].astype(np.intp)


def estimate_bandwidth(
    X: ArrayLike,
    *,
    quantile: float = 0.3,
    n_samples: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> float:
    """The mean distance from a row to the farthest of its nearest `quantile` of all.

    With `n_samples`, of the same random rows that scikit-learn takes.
    """
    rows = check_array(X, dtype=NATIVE_TYPES)
    if n_samples is not None:
        rows = rows[check_random_state(random_state).permutation(len(rows))[:n_samples]]
    return _native.estimate_bandwidth(rows, quantile)


def _checked(estimator: BaseEstimator, X: ArrayLike, reset: bool) -> Array:
    # From version 1.6 this is a function, and before it is a method.
    validate = getattr(validation, "validate_data", None) or BaseEstimator._validate_data
    sparse = "csr" if isinstance(estimator, KMeans) else False
    # The library finds NaN and infinity as it reads the rows, and gives their place.
    with sklearn.config_context(assume_finite=True):
        rows = validate(estimator, X, reset=reset, dtype=NATIVE_TYPES, accept_sparse=sparse)
    return np.asarray(rows.toarray() if scipy.sparse.issparse(rows) else rows)


def _float_type(rows: Array) -> Any:
    return np.float32 if rows.dtype == np.float32 else np.float64


def _count(name: str, value: Any, least: int) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)
