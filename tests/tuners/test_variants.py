import pytest

from svmtune.tuners import each, make_tuner, read_tuners, tuner_identity
from svmtune.tuners.algorithms.ga import GA


def summary(tuners):
    return [(one.name, tuner_identity(make_tuner(one.spec))) for one in read_tuners(tuners)]


def test_a_display_name_leaves_the_tuner_as_it_is():
    text = "DE/rand/1 = de(strategy=rand1bin), GA (ours, v2)=ga(population=9),灰狼=pso,eda"
    assert summary(text) == [
        ("DE/rand/1", "de(strategy='rand1bin')"),
        ("GA (ours, v2)", "ga(population=9)"),
        ("灰狼", "pso"),
        ("eda", "eda"),
    ]
    assert [one.named for one in read_tuners(text)] == [True, True, True, False]
    assert summary([{"Mine": GA(population=9)}, GA]) == [("Mine", "ga(population=9)"), ("ga", "ga")]


def test_a_path_with_an_equals_sign_is_no_display_name(tmp_path):
    (tmp_path / "lr=1").mkdir()
    (tmp_path / "lr=1" / "t.py").touch()
    plain, named = read_tuners("lr=1/t.py:T, New=lr=1/t.py:T", tmp_path)
    assert (plain.name, named.name) == ("lr=1/t.py:T", "New")
    assert plain.spec == named.spec == "lr=1/t.py:T"


@pytest.mark.parametrize(
    "tuners",
    [
        "ga(mutation=0.5, population=each(10, 20))",
        "ga(mutation=0.5, population=each(range(10, 30, 10)))",
        each("ga(mutation=0.5)", population=[10, 20]),
        each(GA(mutation=0.5), population=range(10, 30, 10)),
    ],
)
def test_a_sweep_gives_the_tuners_that_one_would_type(tuners):
    typed = [f"ga(mutation=0.5, population={size})" for size in (10, 20)]
    assert summary(tuners) == list(zip(typed, typed, strict=True))
    assert [(one.family, one.swept) for one in read_tuners(tuners)] == [
        ("ga(mutation=0.5)", {"population": size}) for size in (10, 20)
    ]
    named = read_tuners({"New": tuners})
    assert [(one.name, one.family) for one in named] == [
        ("New(population=10)", "New"),
        ("New(population=20)", "New"),
    ]
    assert read_tuners(named) == named


def test_a_sweep_takes_words_powers_and_lists():
    assert summary("E=eda(margins=each(normal, 'empirical'))") == [
        ("E(margins=normal)", "eda(margins='normal')"),
        ("E(margins=empirical)", "eda(margins='empirical')"),
    ]
    swept = [one.swept["C"] for one in read_tuners("grid(C=each([2^-1, 2], [4]))")]
    assert swept == [[0.5, 2], [4]]
    assert summary(each(GA, mutation=[0.05])) == [("ga(mutation=0.05)", "ga")]


@pytest.mark.parametrize(
    ("tuners", "message"),
    [
        ("=ga", "display name is text"),
        ("Mine=", "Cannot read the tuner"),
        ({"Both": "ga,pso"}, "one tuner, or one sweep"),
        ("ga(population=each())", "at least one value"),
        ("ga(population=each(4, 8), mutation=each(0, 1))", "for one option"),
        ("ga(population=each(len('ab'), 4))", "Cannot read the options"),
    ],
)
def test_a_bad_name_or_sweep_is_explained(tuners, message):
    with pytest.raises(ValueError, match=message):
        read_tuners(tuners)


@pytest.mark.parametrize("option", [{}, {"population": 4}, {"population": []}])
def test_each_needs_one_option_with_values(option):
    with pytest.raises(ValueError, match="each "):
        each("ga", **option)
