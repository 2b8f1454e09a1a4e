"""Writers that are stopped, that run out of disk, or that find something at their path."""

import errno
import itertools
import os
import shutil
from pathlib import Path

import pytest
from sample_graphs import path_edges, random_edges, run_python, star_edges
from store_tools import contents

import sgn_fast

EDGES = path_edges(30)
OPTIONS = {"shard_bytes": 1500}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return contents(sgn_fast.write(EDGES, tmp_path_factory.mktemp("sound"), **OPTIONS).path)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("replacing", [False, True])
def test_death_before_any_step_on_disk(tmp_path, sound, replacing):
    """A child dies, with no clearing up, at the n-th time that it touches a file; for every n."""
    run_python(f"""
        import itertools, os, sys, xxhash
        edges = np.array({EDGES.tolist()})

        def die_at(step, path):
            steps = itertools.count()
            events = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")
            sys.addaudithook(lambda event, _: event in events and next(steps) == step and os._exit(9))
            sgn_fast.write(edges, path, overwrite=True, **{OPTIONS})
            os._exit(0)

        for step in itertools.count():
            path = os.path.join({str(tmp_path)!r}, str(step))
            if {replacing}:
                sgn_fast.write(edges[:, :15], path, 3, **{OPTIONS})
            if os.waitpid(os.fork() or die_at(step, path), 0)[1] == 0:
                break
    """)
    stores = list(tmp_path.iterdir())
    assert len(stores) > 50
    for path in stores:
        try:
            sgn_fast.load(path).verify()
        except sgn_fast.StoreError as error:
            reason = str(error)
            assert "unfinished" in reason or not any(path.iterdir())
        sgn_fast.write(EDGES, path, overwrite=replacing, **OPTIONS)
        assert contents(path) == sound


def stop_half_way(stage, done, total):
    if stage == "writing" and done >= total / 2:
        raise KeyboardInterrupt


def test_finished_shards_are_kept(tmp_path):
    options = {"shard_bytes": 300}
    with pytest.raises(KeyboardInterrupt):
        sgn_fast.write(EDGES, tmp_path, progress=stop_half_way, **options)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("shard-*/vertex.npy")}
    assert len(kept) > 1
    with (tmp_path / ".sgn-fast-work/journal").open("a") as journal:
        journal.write('[5, {"roo')
    with pytest.raises(FileExistsError, match="delta=2"):
        sgn_fast.write(EDGES, tmp_path, 3, **options)
    sgn_fast.write(EDGES, tmp_path, **options).verify()
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


@pytest.mark.parametrize("opens", [0, 3, 12, 30])
def test_a_full_disk(tmp_path, monkeypatch, sound, opens):
    real_open, count = Path.open, itertools.count()

    def open_until_full(path, mode="r", *arguments, **keywords):
        if "r" not in mode and next(count) >= opens:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_until_full)
        with pytest.raises(OSError, match="same call will resume"):
            sgn_fast.write(EDGES, tmp_path, **OPTIONS)
    sgn_fast.write(EDGES, tmp_path, **OPTIONS)
    assert contents(tmp_path) == sound


def test_free_disk_is_checked_first(tmp_path, monkeypatch):
    edges = random_edges(1000, 3000)
    size, usage = sgn_fast.estimate(edges).nbytes, shutil.disk_usage(tmp_path)
    old = contents(sgn_fast.write(EDGES, tmp_path / "old").path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=size // 2))
    for name in ["new", "old"]:
        with pytest.raises(OSError, match=r"needs about .* has .* free"):
            sgn_fast.write(edges, tmp_path / name, overwrite=True)
    assert not (tmp_path / "new").exists()
    assert contents(tmp_path / "old") == old
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=size * 2))
    assert sgn_fast.write(edges, tmp_path / "new").nbytes == size


def test_a_hopeless_job_is_refused_from_a_few_roots(tmp_path, monkeypatch):
    totals, usage = [], shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**11))
    with pytest.raises(OSError, match=r"needs about 14,000\.\d+ GB"):
        sgn_fast.write(
            star_edges(10**6), tmp_path, progress=lambda stage, _, total: totals.append((stage, total))
        )
    assert max(total for stage, total in totals if stage == "searching") == 16


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["notes.txt", "manifest.json", "input"])
def test_other_files_are_never_replaced(tmp_path, name, overwrite):
    (tmp_path / name).write_text("{}")
    for path in [tmp_path, tmp_path / name]:
        with pytest.raises(FileExistsError):
            sgn_fast.write(EDGES, path, overwrite=overwrite)
    assert contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize(
    "other",
    [{"mode": "dfs"}, {"node_attr": [1] * 30}, {"roots": [1]}, {"num_nodes": 31}, {"names": range(30)}],
)
def test_another_store_is_replaced_only_on_request(tmp_path, sound, other):
    before = contents(sgn_fast.write(EDGES, tmp_path, **OPTIONS, **other).path)
    with pytest.raises(FileExistsError, match="another store"):
        sgn_fast.write(EDGES, tmp_path, **OPTIONS)
    assert contents(tmp_path) == before
    (tmp_path / "notes.txt").write_text("mine")
    sgn_fast.write(EDGES, tmp_path, overwrite=True, **OPTIONS)
    assert contents(tmp_path) == {**sound, "notes.txt": b"mine"}


def test_a_store_is_not_saved_over_itself(tmp_path):
    with pytest.raises(ValueError, match="another path"):
        sgn_fast.write(EDGES, tmp_path).save(tmp_path, shard_bytes=100, overwrite=True)


def test_a_second_writer_is_turned_away(tmp_path, sound):
    refusals = []

    def intrude(stage, *_):
        if stage == "writing":
            with pytest.raises(BlockingIOError, match="another writer") as refusal:
                sgn_fast.write(EDGES, tmp_path, 3, overwrite=True)
            refusals.append(refusal)

    sgn_fast.write(EDGES, tmp_path, progress=intrude, **OPTIONS)
    assert refusals
    assert contents(tmp_path) == sound
