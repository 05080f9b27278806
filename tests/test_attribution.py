import handbuilt
import numpy as np
import pytest
from helpers import analysed

import probe
from probe import ProbeError, testing
from probe.models.recurrent.classifier import Classifier
from probe.models.recurrent.encoder_decoder import EncoderDecoder

METHODS = ("integrated_gradients", "occlusion", "substitution")
SUM = testing.machine(0, lambda total, word: (total + int(word)) % 3, str, ["0", "1", "2"])


def following(strategy, **shape):
    return testing.network(SUM, strategy=strategy, **{"cell": "srn", "examples": 200} | shape)


def texts(count, length):
    return [" ".join(row) for row in np.random.default_rng(0).choice(SUM.words, (count, length))]


@pytest.fixture
def tokens_read(monkeypatch):
    """By model, the tokens of the passes that explain, which are those that have a target."""
    counts = {}

    def counting(logits):
        def counted(model, examples, *rest, **named):
            read = sum(len(each.input) for each in examples if each.target)
            counts[id(model)] = counts.get(id(model), 0) + read
            return logits(model, examples, *rest, **named)

        return counted

    for kind in (Classifier, EncoderDecoder):
        monkeypatch.setattr(kind, "logits", counting(kind.logits))
    return counts


@pytest.mark.parametrize("position", [2, 4])
def test_every_method_finds_the_one_position_that_is_read(position, tmp_path):
    found, _ = analysed(
        "attribution", handbuilt.reads_one_position(tmp_path, position), text="Ann's child's enemy"
    )
    for method in METHODS:
        (scores,) = found["attributions"][0][method]
        assert np.flatnonzero([score or 0 for score in scores]).tolist() == [position]
        assert found["methods"][method]["top_position"] == position
    assert found["convergence_error"] < 1e-3


def test_each_output_token_is_traced_to_the_word_that_it_copies(pointer):
    found, _ = analysed("attribution", pointer, text="Alice sees Bob")
    for method in (*METHODS, "attention"):
        scores = np.nan_to_num(np.array(found["attributions"][0][method], dtype=float))
        assert np.abs(scores).argmax(axis=1)[[0, 2, 4]].tolist() == [1, 0, 2]
    assert found["methods"]["occlusion"]["attention_agreement"] == 1


def test_a_network_that_reads_nothing_has_no_top_word(tmp_path):
    run = handbuilt.constant(tmp_path)
    found, finding = analysed("attribution", run)
    assert found["methods"]["substitution"]["top_position"] is None
    assert finding.startswith("No word matters")


@pytest.mark.parametrize(
    ("strategy", "start"),
    [
        (testing.first_words(SUM, 1), "The answer rests mostly on the first token."),
        (testing.last_words(SUM, 3), "The answer rests mostly on the last 3 tokens."),
        (SUM, "No short stretch of the input is all that the answer rests on."),
    ],
)
def test_the_place_is_named_from_the_end_that_it_is_fixed_to(strategy, start):
    result = probe.analyze("attribution", following(strategy), steps=2)
    assert result.findings[0].startswith(start)
    shares = result.figures["positions"].axes[2].lines[0].get_ydata()
    assert shares.sum() == pytest.approx(1)


def test_a_headline_counts_the_networks_by_where_their_answers_rest():
    runs = [following(testing.first_words(SUM, 1), seed=seed) for seed in (0, 1)]
    finding = analysed("attribution", runs, steps=2)[1]
    assert finding.startswith("In 2 of 2 networks, the answer rests mostly on the first token.")


def test_rounding_is_not_taken_for_a_word_that_matters():
    run = following(testing.constant(SUM, "1"), present=[SUM], layers=3)
    found, finding = analysed("attribution", run, text=texts(3, 8), steps=2)
    assert np.abs(found["attributions"][0]["substitution"]).max() > 0
    assert (found["verdict"], found["changed_answers"]) == ("no word", 0)
    assert found["methods"]["substitution"]["top_position"] is None and "nan" not in finding


def test_a_score_that_moves_is_not_called_an_answer_that_changes():
    run = following(testing.last_words(SUM, 1))
    run.network.readout.bias[0] += 20
    finding = analysed("attribution", run, steps=2)[1]
    assert finding.startswith("The answer's score rests mostly on the last token.")
    assert "none changed the answer" in finding


def test_one_word_shows_no_place(exact):
    assert analysed("attribution", exact, text="Ann")[1].startswith("Cannot tell")


def test_long_inputs_are_sampled_within_the_budget_and_it_says_so(tokens_read):
    run, given = following(testing.first_words(SUM, 1)), texts(40, 200)
    found, finding = analysed("attribution", run, text=given, steps=2, budget=200_000)
    assert 150_000 < max(tokens_read.values()) <= 200_000
    assert finding.startswith("The answer rests mostly on the first token.")
    assert "200,000 tokens, it took a random 2 of 40 inputs, and 1 substitute" in finding
    assert [each["input"] for each in found["attributions"]] == given
    assert sum(each["occlusion"] is not None for each in found["attributions"]) == 2


def test_the_budget_that_it_suggests_leaves_nothing_out(pointer, tokens_read):
    options = {"text": ["Alice sees Bob", "Bob sees Alice"], "steps": 20}
    cut, finding = analysed("attribution", pointer, budget=2500, **options)
    assert max(tokens_read.values()) <= 2500 and "a random 4 output tokens" in finding
    gradients = np.array(cut["attributions"][0]["integrated_gradients"], dtype=float)
    assert np.isfinite(gradients).all(axis=1).sum() == 4
    enough = cut["sampled"]["budget_for_all"]
    assert "budget" not in analysed("attribution", pointer, budget=enough, **options)[1]
    assert "budget" in analysed("attribution", pointer, budget=enough - 1, **options)[1]


def test_with_only_some_positions_it_names_no_place(tokens_read):
    run, given = following(testing.first_words(SUM, 1)), texts(1, 200)
    found, finding = analysed("attribution", run, text=given, steps=2, budget=10_000)
    assert finding.startswith("Cannot tell") and found["stretch"] is None
    assert found["methods"]["substitution"]["top_position"] is None
    assert max(tokens_read.values()) <= 10_000
    with pytest.raises(ProbeError, match="needs a --budget of at least"):
        probe.analyze("attribution", run, text=given, budget=10_000)
