import os
import sys
from importlib.metadata import version

import cloudpickle
import pytest

from svmtune.tuners import (
    Tuner,
    available_tuners,
    make_tuner,
    split_specs,
    tuner_fingerprint,
    tuner_identity,
    tuner_options,
    used_libraries,
)
from svmtune.tuners.plugins.specs import parse_spec

PLUG_IN = """
from __future__ import annotations
from dataclasses import dataclass
from svmtune import Tuner

OFFSET = 1

def place(step):
    return [step + OFFSET, -OFFSET]

@dataclass
class Mine(Tuner):
    "One point."
    step: float = 2

    def search(self, score, space, budget, rng):
        score(place(self.step))
"""
WORKER = """
import pickle, numpy as np
from svmtune.tuners import Space, run_search, tuner_fingerprint, tuner_identity
tuner = pickle.loads(open("tuner.pickle", "rb").read())
space = Space(("a", "b"), (-9, -9), (9, 9))
result = run_search(tuner, lambda points: points[:, 0], space, 1, np.random.default_rng(0))
print(result.best_point.tolist(), tuner_identity(tuner), tuner_fingerprint(tuner))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working directory whose modules are forgotten afterwards."""
    folder = tmp_path / "Ann's files (new)"
    folder.mkdir()
    monkeypatch.chdir(folder)
    yield folder
    for name, module in list(sys.modules.items()):
        if name.startswith("my_"):
            if name in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.unregister_pickle_by_value(module)
            del sys.modules[name]


def from_file(folder, source, name="Mine"):
    (folder / "plug.py").write_text(source)
    return make_tuner(f"{folder}/plug.py:{name}")


def test_a_list_is_split_outside_brackets_and_quotes():
    specs = ["ga(population=20,x=1)", "grid(C=[1, 2])", "Ann's.py:T(text='),')", "nelder-mead"]
    assert split_specs(" , ".join(specs) + ",") == specs


@pytest.mark.parametrize("text", ["ga(population=20,pso", "ga),pso(", " , "])
def test_a_broken_list_is_refused(text):
    with pytest.raises(ValueError, match="pso"):
        split_specs(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" nelder-mead() ", (None, "nelder-mead", {})),
        ("t(a='x:y(z', b=word, c=true)", (None, "t", {"a": "x:y(z", "b": "word", "c": True})),
        ("t(C=[2^-2, 2**3, -1e-3], k=None)", (None, "t", {"C": [0.25, 8, -0.001], "k": None})),
        (r"C:\My files\a.py:T(n=1)", (r"C:\My files\a.py", "T", {"n": 1})),
        ("package.module:T", ("package.module", "T", {})),
    ],
)
def test_a_spec_is_read(text, expected):
    assert parse_spec(text) == expected


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("psso", "Unknown tuner 'psso'. Did you mean pso"),
        ("GA", "Did you mean ga"),
        ("ga(pop=3)", "no option 'pop'. Its options: population, tournament"),
        ("random(n=3)", "Its options: none"),
        ("ga(population=0)", "Tuner ga: population must be a whole number of at least 2"),
        ("ga(mutation=5)", "mutation must be a number from 0 to 1"),
        ("eda(margins=beta)", "truncnorm, normal, empirical"),
        ("de(strategy=best)", "best1bin"),
        ("ga(20)", "option=value"),
        ("ga(population=4, population=5)", "each once"),
        ("ga(population=len('abcd'))", "Cannot read the options"),
        ("ga(population=9**9**9)", "Cannot read the options"),
        ("ga pso", "Cannot read the tuner"),
        ("absent.py:T", "no tuner file absent.py"),
        ("plug.py", "plug.py:MyTuner"),
        ("no_such_module:T", "No module named"),
        ("json:JSONDecoder", "subclass of svmtune.Tuner"),
        (Tuner, "needs a method search"),
        (None, "not a tuner"),
    ],
)
def test_a_bad_spec_names_the_cause(spec, message):
    with pytest.raises(ValueError, match=message):
        make_tuner(spec)


def test_a_broken_file_names_the_line_or_the_classes(folder):
    with pytest.raises(ValueError, match="line 2: ZeroDivisionError"):
        from_file(folder, "\n1 / 0")
    with pytest.raises(ValueError, match="SyntaxError"):
        from_file(folder, "class (")
    with pytest.raises(ValueError, match=r"defines no Min\. Its tuners: Mine\."):
        from_file(folder, PLUG_IN, "Min")


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cmaes", None)
    monkeypatch.delitem(sys.modules, "svmtune.tuners.algorithms.cma_es", raising=False)
    with pytest.raises(ValueError, match=r'pip install "\.\[cmaes\]"'):
        make_tuner("cmaes")
    assert not available_tuners()["cmaes"].available


def test_entry_points_are_found_and_a_broken_one_harms_no_other(folder, monkeypatch):
    (folder / "my_package.py").write_text(PLUG_IN)
    (info := folder / "my_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-package\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[svmtune.tuners]\nmy-own = my_package:Mine\nbroken = absent:T\nga = my_package:Mine\n"
    )
    monkeypatch.syspath_prepend(folder)
    assert make_tuner("my-own(step=3)").step == 3
    listed = available_tuners()
    assert (listed["my-own"].summary, listed["my-own"].options) == ("One point.", {"step": 2})
    assert not listed["broken"].available
    assert listed["ga"].summary.startswith("Genetic")


@pytest.mark.parametrize("spec", ["my_tuner.py:Mine(step=3)", "my_tuner:Mine(step=3)"])
def test_a_plug_in_and_its_helpers_reach_a_worker_without_the_files(folder, python, spec):
    (folder / "my_helper.py").write_text("def same(x):\n    return x\n")
    source = PLUG_IN.replace("OFFSET = 1", "import my_helper\nOFFSET = 1")
    (folder / "my_tuner.py").write_text(source.replace("self.step", "my_helper.same(self.step)"))
    path = list(sys.path)
    tuner = make_tuner(spec)
    assert sys.path == path
    (folder.parent / "tuner.pickle").write_bytes(cloudpickle.dumps(tuner))
    for file in folder.glob("*.py"):
        file.unlink()
    printed = python(WORKER, cwd=folder.parent, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.startswith("[4.0, -1.0] Mine(step=3) ")


def test_a_class_without_a_source_file_reaches_a_worker(python, tmp_path):
    fingerprint = python(
        PLUG_IN
        + """
import cloudpickle
from svmtune.tuners import make_tuner, tuner_fingerprint
print(tuner_fingerprint(Mine()))
with open("tuner.pickle", "wb") as file:
    cloudpickle.dump(make_tuner(Mine), file)
""",
        cwd=tmp_path,
    )
    assert python(WORKER, cwd=tmp_path) == f"[3.0, -1.0] Mine {fingerprint}"


def test_options_are_known_however_the_constructor_stores_them():
    class Forgetful(Tuner):
        def __init__(self, size, rate=0.5, **more):
            self.product = size * rate

        def search(self, score, space, budget, rng):
            score(space.default)

    assert tuner_options(Forgetful(4, extra=[1])) == {"size": 4, "rate": 0.5, "extra": [1]}
    assert tuner_identity(Forgetful(4, shape=object())) == "Forgetful(shape=object{}, size=4)"


def test_identity_ignores_spelling_but_not_values():
    def identity(spec):
        return tuner_identity(make_tuner(spec))

    assert identity("ga( crossover=0.8 )") == "ga"
    assert identity("ga(population=20, mutation=1.0)") == "ga(mutation=1, population=20)"
    assert identity("grid(C=(1.0, 2**1))") == identity("grid(C=[1, 2])") != identity("grid(C=[1])")
    assert tuner_fingerprint(make_tuner("ga")) == ""


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("OFFSET = 1", "OFFSET = 2", True),
        ("step + OFFSET", "step - OFFSET", True),
        ("float = 2", "float = 3", True),
        ("score(place(self.step))", "score([place(self.step)])", True),
        ("def place(step):", "# A comment.\n\ndef place(step):\n    'And a docstring.'", False),
        ("OFFSET = 1", "OFFSET = 1\nclass Another(Tuner): pass", False),
    ],
)
def test_the_fingerprint_follows_the_code_that_the_tuner_runs(folder, old, new, changes):
    before = tuner_fingerprint(from_file(folder, PLUG_IN))
    assert (tuner_fingerprint(from_file(folder, PLUG_IN.replace(old, new))) != before) == changes


def test_the_fingerprint_follows_a_helper_module(folder):
    source = PLUG_IN.replace("OFFSET = 1", "import my_helper").replace("OFFSET", "my_helper.one()")
    fingerprints = set()
    for value in ("1", "1 + 1"):
        (folder / "my_helper.py").write_text(f"def one():\n    return {value}\n")
        fingerprints.add(tuner_fingerprint(from_file(folder, source)))
        cloudpickle.unregister_pickle_by_value(sys.modules["my_helper"])
        del sys.modules["my_helper"]
    assert len(fingerprints) == 2


@pytest.mark.parametrize(
    "use",
    [
        "import my_helper; one = my_helper.Table()[0]",
        "from my_helper import Table; one = Table()[0]",
        "import my_helper; one = getattr(my_helper, 'Table')()[0]",
    ],
)
def test_the_fingerprint_follows_an_import_inside_a_function(folder, monkeypatch, use):
    monkeypatch.syspath_prepend(folder)
    source = PLUG_IN.replace("def place(step):", f"def place(step):\n    {use}")
    fingerprints = set()
    for value in ("1", "1 + 1"):
        helper = f"class Table:\n    def __getitem__(self, at):\n        return {value}\n"
        (folder / "my_helper.py").write_text(helper)
        fingerprints.add(tuner_fingerprint(from_file(folder, source)))
        cloudpickle.unregister_pickle_by_value(sys.modules.pop("my_helper"))
    assert len(fingerprints) == 2


def test_a_fingerprint_is_the_same_in_every_python_and_release(folder):
    """Stored studies hold such values, and refuse to resume if they change."""
    assert tuner_fingerprint(from_file(folder, PLUG_IN)) == "425b525a1062182f"


def test_code_loaded_before_an_edit_does_not_pass_for_the_edited_code(folder):
    old = from_file(folder, PLUG_IN)
    new = from_file(folder, PLUG_IN.replace("step + OFFSET", "step - OFFSET"))
    assert tuner_fingerprint(old) != tuner_fingerprint(new)


def test_an_option_set_after_construction_changes_the_fingerprint(folder):
    tuner = from_file(folder, PLUG_IN)
    before = tuner_fingerprint(tuner)
    tuner.step = 5
    assert tuner_fingerprint(tuner) != before


@pytest.mark.parametrize(
    ("name", "libraries"),
    [("ga", {"deap"}), ("pso", {"pyswarms"}), ("de", {"scipy"}), ("random", set())],
)
def test_a_built_in_tuner_is_credited_with_its_own_library_only(name, libraries):
    assert set(used_libraries(make_tuner(name))) - {"numpy"} == libraries


def test_a_plug_ins_libraries_are_those_that_its_code_names(folder):
    (folder / "my_helper.py").write_text(
        "def one():\n    from sklearn.svm import SVC\n    return SVC().C\n"
    )
    source = PLUG_IN.replace(
        "OFFSET = 1", "import my_helper, json, pandas\nfrom scipy.special import expit"
    )
    source = source.replace("OFFSET", "my_helper.one() * expit(json.loads('0'))")
    assert used_libraries(from_file(folder, source)) == {
        name: version(name) for name in ("numpy", "scikit-learn", "scipy")
    }


def test_a_library_in_another_environment_is_not_the_users_code(folder, monkeypatch):
    (libraries := folder / "other" / "site-packages").mkdir(parents=True)
    (libraries / "my_library.py").write_text("def one():\n    return 1\n")
    monkeypatch.syspath_prepend(libraries)
    source = PLUG_IN.replace("OFFSET = 1", "from my_library import one").replace("OFFSET", "one()")
    from_file(folder, source)
    assert "my_library" not in cloudpickle.list_registry_pickle_by_value()
