from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from svmtune.experiments.results.files import write_atomically
from svmtune.experiments.results.folders import check_folder, claimed, replacing


def never(folder):
    return False


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def earlier(tmp_path):
    for name in ("model", "figures/a", "tables/b", "notes"):
        write_atomically(tmp_path / name, "old")
    return tmp_path


def replace(folder):
    with replacing(folder, obsolete=["tables/b", "absent"]) as staging:
        for name in ("model", "figures/a", "figures/c"):
            write_atomically(staging / name, "new")


def test_others_files_are_refused(earlier):
    with pytest.raises(ValueError, match=r"holds other files \(figures\)"):
        check_folder(earlier, never)
    with pytest.raises(ValueError, match=r"holds other files \(model\)"):
        check_folder(earlier, never, writes=["model"])
    with pytest.raises(ValueError, match="is a file"):
        check_folder(earlier / "model" / "below", never)
    assert check_folder(earlier, never, writes=["page"]) == check_folder(earlier, Path.exists)


def test_a_second_writer_is_refused_and_an_unused_folder_goes(tmp_path):
    def claim():
        with claimed(tmp_path / "out", never) as folder:
            return folder

    with claimed(tmp_path / "out", never), ThreadPoolExecutor() as other:
        assert claim().is_dir()
        with pytest.raises(OSError, match="Another svmtune process"):
            other.submit(claim).result()
    assert not (tmp_path / "out").exists()


def test_files_are_replaced_together(earlier):
    replace(earlier)
    new = dict.fromkeys(["model", "figures/a", "figures/c"], "new")
    assert contents(earlier) == new | {"notes": "old"}
    assert not (earlier / "tables").exists()


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("step", range(9))
def test_an_interruption_at_any_step_leaves_the_old_files(earlier, monkeypatch, step, moved):
    before, move, steps = contents(earlier), Path.replace, iter(range(99))

    def interrupted(source, target):
        is_now = next(steps) == step
        if moved or not is_now:
            move(source, target)
        if is_now:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        replace(earlier)
    assert contents(earlier) == before
