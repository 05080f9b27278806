"""Files of minimal pairs: the good sentence is the one that the user meant, or they are told."""

from pathlib import Path

import pandas as pd
import pytest

from probe import ProbeError
from probe.formats.pairs import read_pairs

PAIRS = [("the dog runs", "the dog run"), ("cats sing", "cats sings")]
BAD_FIRST = "".join(f"{bad},{good}\n" for good, bad in PAIRS)


def written(text, name="p.csv"):
    Path(name).write_text(text)
    return name


def sentences(source, tokens=None):
    return [(pair.good, pair.bad) for pair in read_pairs(source, tokens)]


@pytest.mark.parametrize(
    "header",
    [
        "bad,good",
        "incorrect,correct",
        "Bad sentence,Good sentence",
        "sent_bad,sent_good",
        "ungrammatical.sentence,grammatical.sentence",
    ],
)
def test_a_header_says_which_sentence_is_good(header):
    assert sentences(written(f"{header}\n{BAD_FIRST}")) == PAIRS


def test_without_names_the_good_sentence_is_first():
    file = written("".join(f"{good}\t{bad}\n" for good, bad in PAIRS))
    for source in (file, PAIRS, list(map(list, PAIRS)), pd.DataFrame(PAIRS)):
        assert sentences(source) == PAIRS
    assert sentences(written("ab\tba\naabb\tabab\n"), "characters")[0] == ("a b", "b a")


def test_whole_sentences_are_preferred_to_the_words_that_differ():
    (pair,) = read_pairs(written("good,bad,sentence_good,sentence_bad\nis,are,it is,it are\n"))
    assert (pair.good, pair.bad, pair.columns) == ("it is", "it are", {"good": "is", "bad": "are"})


def test_columns_without_names_are_kept_apart():
    (pair,) = read_pairs(written(",good,bad,,\n7,it is,it are,hard,\n"))
    assert pair.columns == {"column1": "7", "column4": "hard"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"wrong,right\n{BAD_FIRST}", "line 1: `wrong` and `right` may be the names"),
        (f"V1,V2\n{BAD_FIRST}", "may be the names"),
        (f"0,1\n{BAD_FIRST}", "may be the names"),
        ("0 1,1\n1 0,0\n", "Column 2 of p.csv has one token in every row"),
        ("yes, it runs\nno, it sings\n", "Column 1 of p.csv has one token"),
        ('[{"input": "0 1", "target": "1"}]', "has input, target"),
        ("good,bad,good\na b,b a,a a\n", "could be columns 1 and 2, or 3 and 2"),
        ("good,bad,acceptable,unacceptable\n1,0,a b,b a\n", "1 and 2, or 3 and 4"),
        ("good,bad,kind,kind\na b,b a,x,y\n", "two columns of the same name"),
        ("good,bad\na b,b a\na a,\n", "line 3: the bad sentence is empty"),
    ],
)
def test_what_may_not_be_pairs_is_refused(text, message):
    with pytest.raises(ProbeError, match=message):
        read_pairs(written(text))


def test_a_pair_of_equal_sentences_is_pointed_out(caplog):
    read_pairs(PAIRS)
    assert "the same" not in caplog.text
    read_pairs([*PAIRS, ("it is", "it is")])
    assert "item 3: the two sentences are the same" in caplog.text
