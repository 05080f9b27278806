import handbuilt
import pytest
from helpers import analysed

import probe
from probe import ProbeError


def test_the_referent_subspace_carries_the_answer_and_a_random_one_does_not(trained):
    found, finding = analysed("intervention", trained)
    referent = found["effects"]["referent subspace"]
    assert referent["dimensions"] == 3 and referent["followed"] > 0.8 and referent["random"] < 0.1
    assert referent["erased"] < 0.6 < referent["random_erased"]
    assert {"hidden", "cell"} < set(found["effects"]) and finding.startswith("Used")


def test_a_planted_variable_is_decodable_but_has_no_effect(tmp_path):
    run, name = handbuilt.with_planted_name(tmp_path), {"name": lambda prefix: prefix[0]}
    assert (
        analysed("diagnostic", run, variable=[name, "depth"])[0]["variables"]["name"]["accuracy"]
        == 1
    )
    hidden = run.manifest.model.hidden
    found, finding = analysed(
        "intervention", run, variable=name, units=f"{hidden - 4}-{hidden - 1}"
    )
    for target in ("name subspace", "chosen units"):
        assert (found["effects"][target]["changed"], found["effects"][target]["erased"]) == (0, 1)
    assert finding.startswith("No effect")
    assert found["effects"]["hidden"]["followed"] == 1 and found["effects"]["hidden"]["whole_state"]


def test_a_pointer_reads_the_subject_where_it_stands(pointer):
    effects = analysed("intervention", pointer)[0]["effects"]
    assert effects["subject subspace at the subject"]["followed"] == 1
    assert effects["hidden at the end"]["changed"] == 0
    assert not effects["hidden at the end"]["whole_state"]


def test_it_refuses_where_a_swap_would_mean_nothing(exact, tmp_path):
    with pytest.raises(ProbeError, match="rightly in only 0 of"):
        probe.analyze("intervention", handbuilt.constant(tmp_path))
    with pytest.raises(ProbeError, match="Give units from 0 to"):
        probe.analyze("intervention", exact, units="5-999")
