"""Languages from a user's expression, grammar or function."""

import functools
import itertools
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY
from hypothesis import assume, given
from hypothesis import strategies as st

import probe
from probe.formats.cfg import Production, read_grammar
from probe.tasks.formal.alphabet import read_alphabet
from probe.tasks.formal.context_free import ContextFree
from probe.tasks.formal.expression import machine_of
from probe.training.plan import Plan

SMALL = ("--max-length", 12, "--examples", 200, *TINY)
DYCK = "S -> Item | Item S\nItem -> '(' ')' | '(' S ')' | '[' ']' | '[' S ']'\n"


def strings(alphabet, longest):
    return [s for n in range(1, longest + 1) for s in itertools.product(alphabet, repeat=n)]


def sample(task, length, count=100):
    return task.sample(length, count, np.random.default_rng(0))


def grammar(text, name="g.cfg", **settings):
    Path(name).write_text(text, encoding="utf-8")
    return probe.Language(name, **settings).loaded()


@pytest.mark.parametrize(
    ("pattern", "alphabet"),
    [
        ("(ab|ba)*", None),
        ("a*b*c*", None),
        ("(0|1)*1(0|1){3}", None),
        ("^(a|b)+?b$", None),
        ("[^a]*(a[^a]*a[^a]*)*", "abc"),
        (".*ab.?a.*", "abc"),
        (r"\d+(\.\d{1,2})?", "1٣."),
        (r"\w(?a:\w)*\W", "aé-"),
        ("(?i)(ab)+(?-i:a)?", "aAb"),
        ("(?x) ( a | bb ){2,} c{,2}  # a comment", None),
        ("(?!.*000)[01]*", None),
        ("(?=.*a)(?=.*b(?!c))[a-c]*", None),
        ("(^a|b|c$)*", None),
        ("(a*|b?)*(|c)", None),
    ],
)
def test_an_expression_labels_as_python_does_up_to_length_8(pattern, alphabet):
    task = probe.Language(regex=pattern, alphabet=alphabet).loaded()
    for tokens in strings(task.inputs, 8):
        assert task.answer(tokens) == (str(bool(re.fullmatch(pattern, "".join(tokens)))),)


def _larger(parts):
    forms = ["{}{}", "(?:{}|{})", "({})*{}", "({})+?{}", "({}){{0,2}}{}", "(?={}){}", "(?!{}){}"]
    return st.builds(str.format, st.sampled_from([*forms, "(?i:{}){}"]), parts, parts)


@given(st.recursive(st.sampled_from([*"abA.^$", "", "[^a]", r"\Z"]), _larger, max_leaves=8))
def test_any_expression_labels_as_python_does(pattern):
    machine = machine_of(pattern, "abA")
    for tokens in strings("abA", 4):
        assert machine.answer(tokens) == str(bool(re.fullmatch(pattern, "".join(tokens))))


def test_an_expression_gets_its_minimal_machine_over_the_characters_that_it_names():
    assert len(probe.Language(regex="(ab|ba)*").machine) == 4
    assert len(probe.Language(regex="(a|b)*a(a|b){4}").machine) == 32
    assert "".join(probe.Language(regex=r"x[a-c].\d").inputs) == "xabc0123456789"


@pytest.mark.parametrize(
    ("pattern", "alphabet", "message"),
    [
        (r"(a+)b\1", None, "back-reference"),
        ("(a)?(?(1)b|c)", None, "conditional"),
        ("a*+a", None, "possessive"),
        ("(?>a|ab)c", None, "atomic"),
        ("a(?<=a)b*", None, "look-behind"),
        (r"a*\b", None, "word boundary"),
        ("(ab", None, "missing \\)"),
        ("[[:digit:]]+", None, "Cannot read"),
        ("(a|b)*a(a|b){20}", None, "too large"),
        ("((a{100}){100}){100}", None, "too large"),
        ("(" * 500 + "a" + ")" * 500, None, "nested too deeply"),
        ("[一-鿿]+", None, "more than 200 characters"),
        ("[^a]*", None, "--alphabet"),
        (".*", None, "names no character"),
        ("", "ab", "is False"),
        ("a b", None, "white space"),
        ("[ -%]a*", None, "cannot be a token"),
        ("abc*", "ab", "'c', which --alphabet lacks"),
        ("a*", "a bb", "single characters"),
        ("(a|b)*", None, "is True"),
        ("a^b", None, "is False"),
        ("ab|ba", None, "only 2 turned out True"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_expression_is_refused(pattern, alphabet, message):
    with pytest.raises(probe.ProbeError, match=message):
        probe.Language(regex=pattern, alphabet=alphabet, examples=200).build(0)


@pytest.mark.parametrize("objective", ["label", "next-token"])
def test_a_network_that_is_trained_on_an_expression_gives_its_machine(objective):
    task = probe.Language(regex="(ab|ba)*", max_length=12, examples=1000)
    run = probe.train(
        task, objective=objective, hidden=16, epochs=8, learning_rate=0.02, save=False
    )
    found = probe.analyze("fsa", run).runs[0]
    assert (found["states"], found["matches_task"]) == (4, True)


def test_a_finite_language_with_enough_members_is_drawn_rightly():
    _, splits = probe.Language(regex="a[ab]{4,5}", examples=400).build(0)
    for split in splits.values():
        assert {each.target[0] for each in split} == {"True", "False"}
        for each in split:
            assert each.target == (str(each.input[0] == "a" and len(each.input) in (5, 6)),)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("abca", ["a", "b", "c"]),
        ("a,b", ["a", "b"]),
        ("if, then", ["if", "then"]),
        ("a , b", ["a", ",", "b"]),
        ("ab,", ["a", "b", ","]),
    ],
)
def test_alphabets(text, tokens):
    assert read_alphabet(text) == tokens


@pytest.mark.parametrize("tokens", [["tick"], ["a"], ["ab", ","], ["if", "then"]])
def test_an_alphabet_that_is_given_as_a_list_is_those_tokens(tokens):
    task = probe.Language(lambda given: len(given) % 2 == 0, alphabet=tokens, max_length=3)
    assert task.loaded().inputs == tokens


def test_a_list_of_tokens_is_never_cut_at_its_commas():
    with pytest.raises(probe.ProbeError, match="cut at its commas"):
        probe.Language(len, alphabet=["a,", "b"])


def derived(rules, longest):
    """Every string up to a length, by applying the rules until nothing is new."""
    found = {"'a": {"a"}, "'b": {"b"}, **{name: set() for name in "SAB"}}
    while True:
        before = sum(map(len, found.values()))
        for rule in rules:
            texts = {""}
            for symbol in rule.right:
                texts = {a + b for a in texts for b in found[symbol] if len(a + b) <= longest}
            found[rule.left] |= texts
        if before == sum(map(len, found.values())):
            return found["S"] - {""}


SIDES = st.lists(st.sampled_from(["S", "A", "B", "'a", "'b", "'a"]), max_size=4)
RULES = st.lists(st.builds(Production, st.sampled_from("SSAB"), SIDES), min_size=3, max_size=8)


@given(SIDES, RULES)
def test_any_grammar_is_recognised_and_drawn_from_rightly(first, others):
    rules = [Production("S", first), *others]
    assume(members := derived(rules, 6))
    language = ContextFree(rules, "ab")
    assert {"".join(tokens) for tokens in strings("ab", 6) if language.accepts(tokens)} == members
    for length in range(1, 7):
        drawn = set(map("".join, language.members(length, 10, np.random.default_rng(0))))
        possible = {text for text in members if len(text) == length}
        assert drawn <= possible
        assert bool(drawn) == bool(possible)
    for prefix in map("".join, strings("ab", 3)):
        values = language.variables(tuple(prefix))["to_finish"][len(prefix) - 1 :]
        if rests := [len(text) - len(prefix) for text in members if text.startswith(prefix)]:
            assert values == [str(min(rests))]
        else:
            assert not values or int(values[0]) > 6 - len(prefix)


def test_members_of_an_unambiguous_grammar_are_drawn_uniformly():
    language = ContextFree(grammar(DYCK).rules, "()[]")
    counts = Counter(language.members(6, 8000, np.random.default_rng(0)))
    assert len(counts) == 5 * 2**3
    assert 150 < min(counts.values()) <= max(counts.values()) < 250


def test_a_grammar_agrees_with_the_built_in_language_on_long_inputs():
    task, built_in = grammar(DYCK), probe.Language("dyck-2")
    examples = sample(task, 150, 40) + sample(built_in, 150, 40)
    assert Counter(each.target[0] for each in examples) == {"True": 40, "False": 40}
    for each in examples:
        assert task.answer(each.input) == built_in.answer(each.input) == each.target
        assert task.variables(each.input)["to_finish"] == built_in.variables(each.input)["depth"]


def test_many_of_a_grammars_near_misses_show_in_no_count_and_no_neighbours():
    misses = ["".join(e.input) for e in sample(grammar(DYCK), 40, 400) if e.target == ("False",)]
    hidden = [
        text.count("(") == text.count(")")
        and text.count("[") == text.count("]")
        and not re.search(r"\(]|\[\)|^[])]|[(\[]$", text)
        for text in misses
    ]
    assert np.mean(hidden) > 0.4


def test_nltks_notation():
    text = (
        "# sentences\n%start S\nN -> 'New York' | \"it's\"\nS -> N V \\\n N | \nV -> 'is' | '' \\"
    )
    task = grammar(text, alphabet="is New_York it's not")
    members = {" ".join(s) for s in strings(task.inputs, 3) if task.answer(s) == ("True",)}
    names = ["New_York", "it's"]
    assert members == {f"{a}{verb}{b}" for a in names for b in names for verb in (" ", " is ")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rules"),
        ("S -> 'a' S", "derives nothing.* to S"),
        ("S -> S S | ", "only the empty string"),
        ("S -> Itme\nItem -> 'a'", "uses Itme, but has no rule for it. Did you mean Item"),
        ("S -> a S b | 'c'", "write 'a'"),
        ("S -> 'a' S | ε", "empty string, write ''"),
        ("%start T\nS -> 'a'", "uses T"),
        ("S -> 'a'\n\nS -> 'b", "line 3"),
        ("S → 'a'", "arrow"),
        ("S->'a'", "arrow"),
        ("S -> ‘a’", "straight quotes"),
        ("S -> 'a' [0.5] | 'b' [0.5]", "probabilities"),
        ("S -> 'a'\n  | 'b'", "backslash"),
        ("S -> 'a' # one", "line of its own"),
        ("S -> 'a ' S | 'a'", "space"),
        ("S -> 'a b' | 'a_b'", "one token"),
        ("S -> " + "'a' " * 20_000, "the limit is 20,000"),
        (
            "".join(f"S{n} -> S{n + 1} | 'a' S{n + 1}\n" for n in range(400)) + "S400 -> 'a'",
            "normal",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_grammar_is_refused(text, message):
    with pytest.raises(probe.ProbeError, match=message):
        grammar(text)


def test_rules_that_no_derivation_uses_are_warned_of(caplog):
    Path("g.cfg").write_text("S -> Item | Loop\nItem -> 'a'\nItme -> 'b'\nLoop -> Loop 'a'")
    read_grammar(Path("g.cfg"))
    assert "S never leads to Itme. Did you mean Item?" in caplog.text
    assert "no derivation from Loop ever ends" in caplog.text


def test_a_grammar_counts_by_what_it_says_and_not_where_it_lies():
    Path("elsewhere").mkdir()
    key = Plan.of(grammar(DYCK), {}).key
    assert Plan.of(grammar(f"# brackets\n{DYCK}", "elsewhere/g.cfg"), {}).key == key
    assert Plan.of(grammar(f"{DYCK}Item -> 'a'"), {}).key != key


def test_a_run_of_a_grammar_needs_no_file(cli):
    grammar(DYCK)
    cli("train", "language", "g.cfg", *SMALL, "--out", "run")
    Path("g.cfg").unlink()
    task = probe.load("run").task
    assert [task.answer(tuple(text)) for text in ("([])", "([)]")] == [("True",), ("False",)]
    cli("evaluate", "run", "--complexity", 30)


class Stock(torch.nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.embedding, self.rnn = torch.nn.Embedding(inputs, 5), torch.nn.GRU(5, 6)
        self.out = torch.nn.Linear(6, 2)

    def forward(self, ids):
        return self.out(self.rnn(self.embedding(ids.T))[0][-1])


@pytest.mark.parametrize(
    ("flags", "inputs"),
    [
        (["--task", "g.cfg"], "()[]"),
        (["--task", "dyck-2"], "()[]"),
        (["--regex", "(ba)*c?"], "bac"),
    ],
)
def test_import_takes_a_language_with_its_inputs_in_the_order_written(cli, flags, inputs):
    grammar(DYCK)
    torch.save(Stock(len(inputs)).state_dict(), "w.pt")
    cli("import", "w.pt", *flags, "--max-length", 8, "--out", "run")
    run = probe.load("run")
    assert "".join(run.manifest.vocabulary.inputs) == inputs
    assert run.trained_complexities[-1] == 8


def is_palindrome(text):
    return text == text[::-1]


def three_blocks(text):
    return text == "".join(each * (len(text) // 3) for each in "abc")


def test_a_functions_rare_members_are_found_at_any_length_and_are_varied():
    task = probe.Language(is_palindrome, alphabet="ab").loaded()
    members = ["".join(e.input) for e in sample(task, 60) if e.target == ("True",)]
    assert len(set(members)) == 50
    assert all(map(is_palindrome, members))
    assert np.median([min(map(text.count, "ab")) for text in members]) > 15
    blocks = sample(probe.Language(three_blocks, alphabet="abc").loaded(), 45)
    assert [each.text.count("b") for each in blocks if each.target == ("True",)] == [15]


def test_a_functions_sample_does_not_depend_on_earlier_ones():
    first, second = (probe.Language(is_palindrome, alphabet="ab", max_length=5) for _ in range(2))
    sample(first, 24)
    assert sample(first, 18) == sample(second, 18)


def test_a_function_of_words_is_given_a_tuple_and_may_name_classes():
    task = probe.Language(lambda words: words[-1], alphabet=["if", "then"], max_length=5).loaded()
    assert task.answer(("if", "then")) == ("then",)
    assert task.classes == ["if", "then"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda text: 1 // (text != "ab"), "On 'ab', <lambda> failed at line .*ZeroDivisionError"),
        (lambda text: True, "gives True for every input"),
        (lambda text: text == ("a", "b"), "It is given a string"),
        (lambda text: re.fullmatch("a", text), "must give True or False"),
        (lambda text: text == "a" or None, "gives None for 'b'"),
        (lambda text: len(text) % 2 and "a" in text, "Return `bool"),
        (lambda text: text, "more than 200 classes"),
        (functools.partial(lambda calls, text: next(calls) > 1, itertools.count()), "input alone"),
        (lambda text: exit(), "exited"),
    ],
)
def test_a_bad_function_is_refused(function, message):
    with pytest.raises(probe.ProbeError, match=message):
        probe.Language(function, alphabet="ab", max_length=8).loaded()


MINE = "open('ran', 'w').close()\n\ndef most(text):\n    return text.count('a') > len(text) / 2\n"


def test_a_run_of_a_function_opens_without_running_it(cli, caplog):
    Path("mine.py").write_text(MINE)
    assert "--alphabet" in cli("train", "language", "mine.py:most", status=2).err
    cli("train", "language", "mine.py:most", "--alphabet", "ab", *SMALL, "--out", "run")
    assert "language mine.py:most --alphabet ab" in probe.load("run").manifest.command
    Path("ran").unlink()
    Path("mine.py").write_text(MINE + "# edited\n")
    assert "--code" in cli("evaluate", "run", "--complexity", 9, status=2).err
    assert not Path("ran").exists()
    assert probe.load("run", code="mine.py").task.answer(tuple("aab")) == ("True",)
    assert "has changed" in caplog.text
    Path("mine.py").write_text(MINE.replace(">", "<"))
    with pytest.raises(probe.ProbeError, match="another than when the run was made"):
        probe.load("run", code="mine.py").task  # noqa: B018


def test_a_run_cannot_name_code_for_itself_to_run(cli):
    Path("mine.py").write_text(MINE)
    cli("train", "language", "parity", *SMALL, "--out", "run")
    manifest = json.loads(Path("run/run.json").read_text())
    for change in ({}, {"alphabet": "ab"}, {"tokens": ["a", "b"], "answers": ["False", "True"]}):
        task = manifest["task"] | {"source": "mine.py:most"} | change
        Path("run/run.json").write_text(json.dumps(manifest | {"task": task}))
        assert "damaged" in cli("evaluate", "run", "--complexity", 9, status=2).err
    assert not Path("ran").exists()


def test_wrap_takes_a_function():
    probe.wrap(Stock(2), is_palindrome, alphabet="ab", max_length=8, examples=200, out="run")
    assert probe.load("run", code=is_palindrome).task.answer(tuple("aba")) == ("True",)


def test_a_study_takes_every_kind_of_source(cli):
    Path("study").mkdir()
    Path("study/mine.py").write_text(MINE)
    Path("study/g.cfg").write_text(DYCK)
    Path("study/s.toml").write_text(
        'seeds = 1\n[settings]\ntask = "language"\nmax_length = 8\nexamples = 100\nhidden = 4\n'
        'epochs = 1\n[[tables]]\nname = "all"\nrows = [{settings.source = "g.cfg"}, '
        '{settings.source = "tomita-4"}, {settings.regex = "(ab|ba)*"}, '
        '{settings = {source = "mine.py:most", alphabet = "ab"}}]\n'
    )
    cli("sweep", "study/s.toml", "--jobs", 1, "--out", "out")
    results = Path("out/results.csv").read_text()
    assert all(name in results for name in ("g.cfg", "tomita-4", "(ab|ba)*", "most"))
    assert len(results.splitlines()) == 5
