"""What a study's file may say, and where its files are found."""

import re
from pathlib import Path

import pytest

from probe import ProbeError
from probe.sweeps.study_file import read_study

WHOLE = """
title = <title>"A study"
seeds = [<seeds[0]>1]
analyses = [<analyses[0]>"failure"]
settings = {task = <settings.task>"possessive", epochs = <settings.epochs>1}
grid = {cell = [<grid.cell[0]>"gru"], task = <grid.task>"possessive"}
[[tables]]
name = <tables[0].name>"a"
figure = <tables[0].figure>"none"
settings = {clip = <tables[0].settings.clip>0.5}
columns = {hidden = [4, <tables[0].columns.hidden[1]>8]}
grid = {bidirectional = <tables[0].grid.bidirectional>true}
[[tables.rows]]
measure = <tables[0].rows[0].measure>"steps"
published = [nan, <tables[0].rows[0].published[1]>1]
settings = {layers = <tables[0].rows[0].settings.layers>2}
[[claims]]
question = <claims[0].question>"Is it good?"
table = "a"
where = {hidden = <claims[0].where.hidden>4}
at_least = <claims[0].at_least>0.5
"""
PLACE = r"<(.*?)>"


def study(text, path="study.toml"):
    Path(path).write_text(text)
    return read_study(path)


def test_the_whole_study_is_sound():
    assert len(study(re.sub(PLACE, "", WHOLE)).plans()) == 3


@pytest.mark.parametrize("wrong", ["[[1]]", "{a = 1}", "2020-01-01", "[" * 30 + "]" * 30])
@pytest.mark.parametrize("place", re.findall(PLACE, WHOLE))
def test_a_wrong_type_anywhere_is_named(place, wrong):
    text = re.sub(rf"<{re.escape(place)}>[^,\]}}\n]*", wrong, WHOLE)
    with pytest.raises(ProbeError) as refusal:
        study(re.sub(PLACE, "", text))
    assert f"In study.toml, {place}" in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[settings]\ntask = ["possessive", "reflexive"]', "settings.task should .* under .grid."),
        ('tables = [{name = "a"}, {name = "a"}]', r"tables\[0\].name is 'a', as is another"),
        ('grid = {hidden = [4]}\ntables = [{name = "grid"}]', "as is another"),
        ('tables = [{name = "a", rows = [{lable = ""}]}]', r"tables\[0\].rows\[0\] .* 'label'"),
        ("tables = [{}]", r"tables\[0\].name is missing"),
        ("seeds = true", "seeds should be a whole number or a list"),
        (f"seeds = {10**30}", "the limit is"),
        (
            f"seeds = 1\n\nnote = {'[' * 5000}{']' * 5000}\ntitle = ''",
            "Line 3 of study.toml is nes",
        ),
        (f"[settings]\n{'inner.' * 2000}a = 1", "settings.inner.* is nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_what_a_study_cannot_mean_is_refused(text, message):
    with pytest.raises(ProbeError, match=message):
        study(text)


@pytest.mark.parametrize(
    "line",
    [
        '[settings]\ntest = "long=t.tsv"',
        '[settings]\ntest = ["t.tsv", "long=t.tsv"]',
        '[grid]\ntest = ["long=t.tsv"]\n[settings]',
    ],
)
def test_files_are_looked_for_beside_the_study_first(line):
    Path("paper").mkdir()
    Path("paper/t.tsv").write_text("beside\tx\n")
    Path("t.tsv").write_text("elsewhere\tx\n")
    Path("only-here.tsv").write_text("a b\tx\nb a\ty\n")
    (plan,) = study(f'{line}\ntask = "data"\nfile = "only-here.tsv"', "paper/s.toml").plans(1)
    tests = [split for name, split in plan.description.tables.items() if name != "train"]
    assert "long" in plan.description.tables
    assert {example.text for split in tests for example in split} == {"beside"}
