"""Writers that are stopped, that run out of disk, or that find something at their path."""

import errno
import itertools
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from sample_graphs import as_bytes, path_edges, random_edges, run_python, star_edges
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
    """A child dies, with no clearing up, at the n-th time that it changes a file; for every n."""
    run_python(f"""
        import filelock, itertools, os, sys, xxhash
        # Only a power cut needs it.
        os.fsync = lambda descriptor: None
        edges = np.array({EDGES.tolist()})

        def die_at(step, path):
            steps = itertools.count()
            events = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")

            def hook(event, arguments):
                only_reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
                if event in events and not only_reads and next(steps) == step:
                    os._exit(9)

            sys.addaudithook(hook)
            sgn_fast.write(edges, path, overwrite=True, **{OPTIONS})
            os._exit(0)

        for step in itertools.count():
            path = os.path.join({str(tmp_path)!r}, str(step))
            if {replacing}:
                sgn_fast.write(edges[:, :15], path, 5, names=range(16), shard_bytes=1000)
            if os.waitpid(os.fork() or die_at(step, path), 0)[1] == 0:
                break
    """)
    stores = list(tmp_path.iterdir())
    assert len(stores) > 50
    either = [as_bytes(sgn_fast.precompute(EDGES)), as_bytes(sgn_fast.precompute(EDGES[:, :15], 5))]
    for path in stores:
        try:
            assert as_bytes(sgn_fast.load(path)) in either
        except sgn_fast.StoreError as error:
            reason = str(error)
            assert not replacing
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


def test_a_hopeless_job_is_refused_before_its_plan(tmp_path, monkeypatch):
    totals, usage = [], shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**11))
    with pytest.raises(OSError, match=r"needs about 14,000\.\d+ GB"):
        sgn_fast.write(
            star_edges(10**6), tmp_path, progress=lambda stage, _, total: totals.append((stage, total))
        )
    assert "searching" not in {stage for stage, total in totals if total}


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
    [
        {"mode": "dfs"},
        {"node_attr": [1] * 30},
        {"roots": [1]},
        {"num_nodes": 31},
        {"names": range(30)},
        {"max_degree": 2},
    ],
)
def test_another_store_is_replaced_only_on_request(tmp_path, sound, other):
    before = contents(sgn_fast.write(EDGES, tmp_path, **OPTIONS, **other).path)
    with pytest.raises(FileExistsError, match="another store"):
        sgn_fast.write(EDGES, tmp_path, **OPTIONS)
    assert contents(tmp_path) == before
    (tmp_path / "notes.txt").write_text("mine")
    sgn_fast.write(EDGES, tmp_path, overwrite=True, **OPTIONS)
    assert contents(tmp_path) == {**sound, "notes.txt": b"mine"}


@pytest.mark.parametrize("how", ["mend", "restore", "replace", "replace unfinished"])
def test_only_what_was_written_is_removed(tmp_path, sound, how):
    first = {"shard_bytes": 300, "roots": range(29)} if "replace" in how else OPTIONS
    with suppress(KeyboardInterrupt):
        sgn_fast.write(EDGES, tmp_path, progress="unfinished" in how and stop_half_way, **first)
    mine = ["input/edges.csv", "shard-000000/notes/a.txt", "shard-000004/mine.npy", "shard-000099/plan.txt"]
    if how != "restore":
        mine += ["input/labels.npy", "shard-000099/vertex.npy"]
    for name in mine:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    for name in ["input/neighbours.npy", "shard-000000/link.npy", *["manifest.json"] * (how == "restore")]:
        os.truncate(tmp_path / name, 0)
    sgn_fast.write(EDGES, tmp_path, overwrite="replace" in how, **OPTIONS)
    folders = dict.fromkeys(["shard-000000/notes", "shard-000004", "shard-000099"], False)
    assert contents(tmp_path) == sound | folders | {name: name.encode() for name in mine}


@pytest.mark.parametrize("name", ["input/labels.npy", "shard-000001/vertex.npy", "shard-000001"])
def test_a_file_in_the_way_is_refused_first(tmp_path, name):
    sgn_fast.write(EDGES, tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match="in its way"):
        sgn_fast.write(EDGES, tmp_path, node_attr=[1] * 30, overwrite=True, **OPTIONS)
    assert contents(tmp_path) == before


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_shard_moved_behind_a_link_is_left_alone(tmp_path):
    store = sgn_fast.write(EDGES, tmp_path / "store", **OPTIONS).path
    (store / "shard-000001").rename(tmp_path / "outside")
    (store / "shard-000001").symlink_to(tmp_path / "outside")
    before = contents(tmp_path / "outside")
    with pytest.raises(FileExistsError, match="in its way"):
        sgn_fast.write(EDGES, store, **OPTIONS)
    sgn_fast.write(EDGES, store, overwrite=True)
    assert contents(tmp_path / "outside") == before


def test_shards_left_by_a_copy_are_not_in_the_way(tmp_path, sound):
    store = sgn_fast.write(EDGES, tmp_path / "store", **OPTIONS).path
    shutil.copytree(sgn_fast.write(EDGES, tmp_path / "other", 1).path, store, dirs_exist_ok=True)
    sgn_fast.write(EDGES, store, overwrite=True, **OPTIONS)
    assert contents(store) == sound


def test_the_old_store_serves_while_its_replacement_is_written_and_resumed(tmp_path):
    old, options = sgn_fast.write(EDGES, tmp_path, 1), {"shard_bytes": 300, "overwrite": True}
    with pytest.raises(KeyboardInterrupt):
        sgn_fast.write(EDGES, tmp_path, progress=stop_half_way, **options)
    assert old.ball(5).tolist() == sgn_fast.load(tmp_path).ball(5).tolist() == [4, 5, 6]
    (staged,) = tmp_path.glob(".sgn-fast-work/*/shard-000001/vertex.npy")
    written_at = staged.stat().st_mtime_ns
    assert sgn_fast.write(EDGES, tmp_path, **options).ball(5).tolist() == [3, 4, 5, 6, 7]
    assert (tmp_path / "shard-000001/vertex.npy").stat().st_mtime_ns == written_at


def test_the_disk_must_hold_both_stores(tmp_path, monkeypatch):
    edges, usage = random_edges(1000, 3000), shutil.disk_usage(tmp_path)
    size = sgn_fast.write(edges, tmp_path, 3).nbytes
    before = contents(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=size // 100))
    with pytest.raises(OSError, match="the old store stays until the new one is complete"):
        sgn_fast.write(edges, tmp_path, 2, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.skipif(os.name == "nt", reason="folders cannot be synced")
@pytest.mark.parametrize("before", ["nothing", "half of it", "another store"])
@pytest.mark.parametrize("shard_bytes", [300, 10**6])
def test_all_is_synced_and_the_arrays_before_the_manifest(tmp_path, monkeypatch, before, shard_bytes):
    store, synced = tmp_path / "new" / "store", []
    if before == "half of it":
        with pytest.raises(KeyboardInterrupt):
            sgn_fast.write(EDGES, store, shard_bytes=shard_bytes, progress=stop_half_way)
    elif before == "another store":
        sgn_fast.write(EDGES, store, 1)
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    sgn_fast.write(EDGES, store, shard_bytes=shard_bytes, overwrite=True)
    last_sync = {inode: turn for turn, inode in enumerate(synced)}
    turns = {path: last_sync[path.stat().st_ino] for path in [store.parent, store, *store.rglob("*")]}
    assert max(turns[path] for path in store.rglob("*.npy")) < turns[store / "manifest.json"] < turns[store]
    assert before != "nothing" or tmp_path.stat().st_ino in last_sync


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


def test_a_refusal_gives_a_cap_that_fits(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**6))
    with pytest.raises(OSError, match="max_degree=") as refusal:
        sgn_fast.write(star_edges(1000), tmp_path)
    cap = int(re.search(r"max_degree=(\d+)", str(refusal.value))[1])
    assert sgn_fast.write(star_edges(1000), tmp_path, max_degree=cap).nbytes < 10**6
