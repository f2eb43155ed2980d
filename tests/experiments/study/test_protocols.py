from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import accuracy_score, f1_score, matthews_corrcoef
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmtune
from svmtune import Tuner
from svmtune.evaluation.resampling import derive_seed, make_splits, single_cv

compare = partial(svmtune.compare, check=False)
pytestmark = pytest.mark.usefixtures("ran")
OUTER_SEED = derive_seed(0, "outer", 0)


def svc_score(X, y, train, test, run, metric=accuracy_score, **options):
    model = make_pipeline(StandardScaler(), SVC(C=run.C, gamma=run.gamma, **options))
    return metric(y[test], model.fit(X[train], y[train]).predict(X[test]))


def test_single_cv_scores_equal_those_of_svc(blobs):
    X, y = blobs(classes=3)
    runs = compare((X, y), "random,default", budget=15, repeats=1, folds=5).runs
    rotations = single_cv(y, 5, seed=OUTER_SEED)
    for run in runs.itertuples():
        validation = np.mean([svc_score(X, y, train, rows, run) for train, rows, _ in rotations])
        test = np.mean([svc_score(X, y, train, rows, run) for train, _, rows in rotations])
        assert (run.validation, run.test) == pytest.approx((validation, test))
        assert (run.correct, run.wrong) == (round(60 * test), 60 - round(60 * test))
    assert runs["evaluations"].tolist() == [15, 1]
    assert runs.loc[1, ["C", "gamma"]].tolist() == pytest.approx([1, 1 / 3])


def test_nested_test_score_is_a_refit_with_the_metric_and_weights(blobs):
    X, y = blobs(classes=3)
    y = np.minimum(y, 1)
    options = {"metric": "f1", "positive": "0", "class_weight": "0=3"}
    runs = compare((X, y), "random", budget=15, repeats=1, resampling="kf2,5xboot", **options).runs
    outer = make_splits("kf2", y, seed=OUTER_SEED)
    assert runs[["method", "fold"]].values.tolist() == [
        [method, fold] for method in ("kf2", "5xboot") for fold in (0, 1)
    ]
    for run in runs.itertuples():
        expected = svc_score(
            X, y, *outer[run.fold], run, lambda *p: f1_score(*p, pos_label=0), class_weight={0: 3}
        )
        assert run.test == pytest.approx(expected)


def test_the_inner_search_is_blind_to_the_outer_test_rows(blobs):
    X, y = blobs()
    scrambled = X.copy()
    scrambled[make_splits("kf2", y, seed=OUTER_SEED)[0][1]] = blobs(30, seed=1)[0]
    before, after = (
        compare((rows, y), "auto", budget=20, repeats=1, resampling="kf3").history()
        for rows in (X, scrambled)
    )
    same = (before == after)[["log2_C", "log2_gamma", "validation"]].all(axis=1)
    assert same[before["fold"] == 0].all()
    assert not same[before["fold"] == 1].all()


@pytest.mark.parametrize("protocol", ["single-cv", "nested"])
def test_groups_keep_replicates_from_inflating_the_score(protocol):
    rng, animal = np.random.default_rng(0), np.repeat(np.arange(30), 3)
    data = rng.normal(size=(30, 10))[animal] + rng.normal(0, 0.01, (90, 10)), animal % 2
    study = {"budget": 20, "repeats": 2, "protocol": protocol}
    assert compare(data, "random", **study).runs["test"].mean() > 0.8
    assert compare(data, "random", groups=animal, **study).runs["test"].mean() < 0.7


def test_a_result_ignores_the_other_methods_and_the_name_of_the_data(blobs):
    columns = ["C", "gamma", "validation", "test"]
    alone = compare({"a": blobs()}, "pso", budget=20, repeats=2).runs
    among = compare({"z": blobs(seed=1), "b": blobs()}, "ga,pso", budget=[10, 20], repeats=2).runs
    among = among.query("dataset == 'b' and method == 'pso 20'")
    assert alone[columns].values.tolist() == among[columns].values.tolist()
    other_seed = compare({"a": blobs()}, "pso", budget=20, repeats=2, seed=1).runs
    assert len({*alone["C"], *other_seed["C"]}) == 4


def test_a_tuner_carries_no_state_or_global_randomness_between_runs(blobs):
    class Careless(Tuner):
        def __init__(self):
            self.calls = 0

        def search(self, score, space, budget, rng):
            self.calls += 1
            score([self.calls, -np.random.random()])  # noqa: NPY002

    alone = compare({"b": blobs()}, [Careless], repeats=2).runs
    later = compare({"a": blobs(50), "b": blobs()}, [Careless], repeats=2).runs[2:]
    assert alone["C"].tolist() == later["C"].tolist() == [2, 2]
    assert alone["gamma"].tolist() == later["gamma"].tolist()


def test_a_procedure_that_cannot_run_is_skipped_with_its_reason(blobs):
    data = {"small": blobs(12), "large": blobs()}
    runs = compare(data, "default", repeats=1, resampling=["kf10", StratifiedKFold(2)]).runs
    skipped = runs[runs["status"] == "skipped"]
    assert skipped[["dataset", "method"]].values.tolist() == [["small", "kf10"]] * 2
    assert "at least 10 rows" in skipped["error"].iloc[0]
    assert (runs["status"] == "ok").sum() == 6
    with pytest.raises(ValueError, match="Every run was skipped"):
        compare(blobs(), "default", repeats=1, resampling="loo", metric="roc_auc")


def test_text_missing_and_sparse_data_run(blobs):
    X, y = blobs()
    frame = pd.DataFrame({"a": np.where(np.arange(60) % 7, X[:, 0], np.nan), "b": ["u", "v"] * 30})
    data = {"frame": (frame, y), "sparse": (sparse.csr_matrix(X + y[:, None]), y)}
    runs = compare(data, "default", repeats=1, protocol="nested").runs
    assert (runs["test"] > 0.85).all()


def test_the_wainer_preset_is_the_papers_design(blobs):
    data = {"three": blobs(classes=3), "few": blobs(32), "rare": (blobs()[0], np.arange(60) < 2)}
    study = compare(data, preset="wainer")
    assert len(study.methods) == 19
    assert study.definition["baseline"] == "kf5"
    assert study.datasets["classes"].tolist() == [2, 2, 2]
    statuses = study.runs.groupby("dataset")["status"].agg(set).to_dict()
    assert statuses == {"three": {"ok"}, "few": {"skipped"}, "rare": {"skipped"}}
    points = study.history("three", "kf5").query("fold == 0")
    assert sorted(zip(points["log2_C"], points["log2_gamma"], strict=True)) == [
        (C, gamma) for C in range(-5, 16, 2) for gamma in range(-15, 4, 2)
    ]


def test_each_kernel_has_its_own_space_and_baseline(blobs):
    study = compare(blobs(), preset="wainer-kernels", resampling="kf2,kf5")
    assert study.methods["method"].tolist() == ["linear kf2", "linear kf5", "poly kf2", "poly kf5"]
    linear, poly = study.by_kernel().values()
    assert linear.definition["baseline"] == poly.definition["baseline"] == "kf5"
    assert linear.runs["gamma"].isna().all()
    assert poly.runs["degree"].isin([2, 3, 4]).all()
    assert len(poly.history(method="kf2")) == 2 * 7 * 7 * 3


def test_further_metrics_are_those_of_the_chosen_point(blobs):
    X, y = blobs()
    options = {"budget": 10, "repeats": 1, "also": "f1,mcc"}
    (run,) = compare((X, y), "random", folds=3, **options).runs.itertuples()
    rotations = single_cv(y, 3, seed=OUTER_SEED)
    scores = [svc_score(X, y, train, rows, run, f1_score) for train, _, rows in rotations]
    assert run.f1 == pytest.approx(np.mean(scores))
    for run in compare((X, y), "random", protocol="nested", **options).runs.itertuples():
        split = make_splits("kf2", y, seed=OUTER_SEED)[run.fold]
        assert run.mcc == pytest.approx(svc_score(X, y, *split, run, matthews_corrcoef))


def test_a_scorer_is_used_whatever_it_is_called(blobs):
    def accuracy(model, X, y):
        return 0.25

    study = compare(blobs(), "default", repeats=1, metric=accuracy)
    assert study.runs["test"].tolist() == [0.25]
    assert study.definition["metric"] != "accuracy"


def test_the_weights_of_an_arff_file_count(here, blobs):
    X, y = blobs(features=1)
    header = "@relation r\n@attribute x numeric\n@attribute class {a,b}\n@data\n"
    rows = (f"{x},{'ab'[c]},{{{1 + 99 * c}}}\n" for x, c in zip(X[:, 0], y, strict=True))
    here("weighted.arff", header + "".join(rows))
    for run in compare("weighted.arff", "default", repeats=1, outer="kf2").runs.itertuples():
        split = make_splits("kf2", y, seed=OUTER_SEED)[run.fold]
        assert run.test == pytest.approx(svc_score(X, y, *split, run, class_weight={1: 100}))


@pytest.mark.parametrize("fixing", [{"features": "mask"}, {"space": "gamma=0.1:1"}])
def test_no_method_named_auto_is_the_rbf_kernel_alone(blobs, fixing):
    with pytest.raises(ValueError, match="nothing to choose"):
        compare(blobs(), kernel="auto,rbf", **fixing)


@pytest.mark.parametrize(
    "options", [{"outer": 2}, {"outer": 2, "blend": True}, {"protocol": "single-cv", "folds": 3}]
)
def test_kernel_auto_says_what_each_run_chose(blobs, options):
    study = compare(blobs(), kernel="auto,rbf", repeats=1, also="f1", **options)
    assert study.methods["method"].tolist() == ["auto", "rbf"]
    assert study.definition["baseline"] == "rbf"
    for run in study.runs.query("method == 'auto'").itertuples():
        assert f"C = {run.C:.3g}" in run.chosen
        assert np.isnan(run.gamma) == (run.chosen_kernel == "linear")
        assert run.test == pytest.approx(run.correct / (run.correct + run.wrong))
    assert study.runs["f1"].gt(0.6).all()


def test_a_precomputed_kernel_and_a_function_equal_the_linear_kernel(blobs, here):
    X, y = blobs()
    here("mine.py", "def dot(X, Z): return X @ Z.T")
    options = {"budget": 5, "repeats": 1, "outer": "kf3", "space": "C=0.01:1", "preprocess": None}
    runs = compare((X, y), "grid", kernel="linear,mine.py:dot", **options).runs
    given = compare((X @ X.T, y), "grid", kernel="precomputed", **options).runs
    assert runs["method"].unique().tolist() == ["linear", "dot"]
    for column in ("C", "validation", "test"):
        assert runs[column].tolist() == given[column].tolist() * 2


def test_display_names_and_sweeps_change_no_run(blobs, ran, here):
    options = {"budget": 12, "repeats": 1, "out": "out", "report": False}
    plain = compare(blobs(), "ga(population=4),ga(population=6),random", **options)
    named = compare(blobs(), "GA=ga(population=each(4, 6)),Chance=random", **options)
    assert len(ran) == 3
    assert named.runs["method"].tolist() == ["GA(population=4)", "GA(population=6)", "Chance"]
    assert named.methods["swept_value"][:2].tolist() == [4, 6]
    pd.testing.assert_frame_equal(*(s.runs.drop(columns="method") for s in (plain, named)))
    again = named.renamed({"GA": "Genes", "Chance": "RS"}).runs["method"]
    assert again.tolist() == ["Genes(population=4)", "Genes(population=6)", "RS"]
    with pytest.raises(ValueError, match="one name"):
        named.renamed({"Chance": "GA(population=4)"})


def test_a_time_limit_keeps_the_best_point_so_far(blobs):
    class Endless(Tuner):
        def search(self, score, space, budget, rng):
            while True:
                score(rng.uniform(space.low, space.high))

    (run,) = compare(blobs(), [Endless], budget=10**8, time_limit=0.3, repeats=1).runs.itertuples()
    assert run.status == "timeout"
    assert 0 < run.evaluations < 10**8
    assert run.test > 0.5
