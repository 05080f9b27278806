import handbuilt
import numpy as np
import pytest
from helpers import analysed
from sklearn.metrics import silhouette_score

import probe
from probe import ProbeError
from probe.analysis.geometry.conjectures import analogy
from probe.analysis.geometry.measure import clustering
from probe.analysis.tools.points import Projection, Separation


def test_planted_clusters_are_found_and_none_in_noise():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=200)
    noise, labels = rng.normal(size=(200, 12)), codes.astype(str)
    planted = noise + 8 * np.eye(12)[codes]
    assert clustering(planted, noise, labels)["clusters"] == "clear"
    assert clustering(noise, noise, labels)["clusters"] == "none"
    assert Projection.fit(planted).explained.sum() > 0.5 > Projection.fit(noise).explained.sum()


def test_silhouettes_equal_scikit_learns_and_equal_points_form_no_groups():
    rng = np.random.default_rng(0)
    labels = np.append(rng.integers(4, size=99), 4)  # the last is alone in its group
    points = 1000 + rng.normal(size=(100, 5)) + np.eye(5)[labels]
    assert Separation(points).silhouette(labels) == pytest.approx(silhouette_score(points, labels))
    assert Separation(points[[0] * 100]).silhouette(labels) == 0


def test_coreferring_phrases_meet_in_a_trained_network_and_not_in_an_untrained_one(
    trained, tmp_path
):
    assert analysed("geometry", trained)[0]["coreference"]["trained"]["nearest"] > 0.9
    found, _ = analysed("geometry", handbuilt.untrained(tmp_path))
    assert found["coreference"]["trained"]["nearest"] < 0.4
    assert found["variables"]["referent"]["clusters"] == "none"


def test_the_analogy_holds_for_additive_encodings_and_not_for_random_ones():
    rng, vectors = np.random.default_rng(0), {}

    def vector(key):
        return vectors.setdefault(key, rng.normal(size=20))

    def additive(inputs):
        return np.array([sum(map(vector, enumerate(tokens))) for tokens in inputs])

    encoders = {
        "trained": additive,
        "untrained": lambda inputs: np.array([vector(t) for t in inputs]),
    }
    scores = analogy(probe.Reflexive(experiment="3", withhold=6).analogy(), encoders)
    assert scores["withheld names"] == pytest.approx(
        {"nearest": 1, "chance": 1 / 15, "distance_ratio": 0}
    )
    assert scores["untrained"]["nearest"] < 0.25


def test_umap_draws_the_path_and_changes_no_measurement(trained, monkeypatch):
    # For so few points, UMAP is quicker run than compiled.
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    options = {"text": "Ann's child", "variable": "depth", "part": "cell"}
    result = probe.analyze("geometry", trained, umap=True, **options)
    (axes,) = result.figures["by-depth"].axes
    assert axes.get_xlabel() == "UMAP 1" and len(axes.collections) == 3
    assert [text.get_text() for text in axes.texts if text.get_text()] == [
        "1 Ann",
        "2 's",
        "3 child",
    ]
    assert result.runs == probe.analyze("geometry", trained, **options).runs


def test_unknown_names_list_the_known(exact):
    with pytest.raises(ProbeError, match="Did you mean 'referent'"):
        probe.analyze("geometry", exact, variable="referant")
    with pytest.raises(ProbeError, match="Choose from: layer0/hidden"):
        probe.analyze("geometry", exact, part="cell")
