import handbuilt
import numpy as np
import pytest
from helpers import analysed

METHODS = ("integrated_gradients", "occlusion", "substitution")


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
