import handbuilt
import numpy as np
import pytest
from helpers import analysed
from scipy.linalg import null_space
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

import probe
from probe import ProbeError, testing
from probe.analysis.geometry.clusters import clustering
from probe.analysis.geometry.conjectures import analogy, coreference
from probe.analysis.tools.points import Projection, Separation


def test_planted_clusters_are_found_and_none_in_noise():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=200)
    noise, labels = rng.normal(size=(200, 12)), codes.astype(str)
    planted = noise + 8 * np.eye(12)[codes]
    assert clustering(planted, noise, labels)["clusters"] == "clear"
    assert clustering(noise, noise, labels)["clusters"] == "none"
    assert Projection.fit(planted).explained.sum() > 0.5 > Projection.fit(noise).explained.sum()


def test_clusters_that_the_current_word_explains_are_told_from_those_that_it_does_not():
    parity = testing.machine(0, lambda odd, word: odd ^ (word == "a"), str, ["a", "b"])
    variables = {"parity": parity, "is_a": lambda read: read[-1] == "a"}
    run = testing.network(parity, cell="srn", rotated=False, examples=200)
    found, finding = analysed("geometry", run, variable=variables)
    assert found["variables"]["parity"]["rivals"] == []
    assert found["variables"]["is_a"]["rivals"] == ["current word"]
    assert "The current word alone may account for the clusters by “is_a”." in finding


def test_a_coin_flip_for_each_input_makes_no_clusters_of_its_states():
    rng, inputs = np.random.default_rng(0), np.repeat(np.arange(8), 40)
    states = rng.normal(size=(8, 30))[inputs] + 0.1 * rng.normal(size=(320, 30))
    flips = (inputs % 2).astype(str)
    assert clustering(states, None, flips)["clusters"] == "loose"
    assert clustering(states, None, flips, inputs=inputs)["clusters"] == "none"


@pytest.mark.parametrize(("is_read_out", "nearest"), [(True, 0.25), (False, 1)])
def test_without_the_read_out_only_a_likeness_elsewhere_is_left(exact, is_read_out, nearest):
    readout, names = exact.network.readout_directions(), list(exact.network.vocabulary.outputs)
    directions = readout if is_read_out else null_space(readout).T
    rng = np.random.default_rng(0)

    def encode(inputs):
        referents = [names.index(exact.task.answer(tokens)[0]) for tokens in inputs]
        return directions[referents] + 0.01 * rng.normal(size=(len(inputs), readout.shape[1]))

    scores = coreference(exact, exact.splits["train"], {"trained": encode})
    assert scores["trained"]["nearest"] == 1
    assert scores["without the read-out"]["nearest"] == pytest.approx(nearest, abs=0.15)


@pytest.mark.parametrize("shape", [(30, 6), (6, 30)])
def test_a_projection_is_scikit_learns_with_more_points_than_units_or_fewer(shape):
    points = np.random.default_rng(0).normal(size=shape)
    ours, theirs = Projection.fit(points), PCA(2).fit(points)
    np.testing.assert_allclose(np.abs(ours(points)), np.abs(theirs.transform(points)))
    np.testing.assert_allclose(ours.explained, theirs.explained_variance_ratio_)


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
    options = {"text": "Ann's child", "variable": "depth", "part": "cell", "sample": 60}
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
