"""A store whose files change, or that is closed, after it was loaded."""

import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from sample_graphs import as_bytes, path_edges
from store_tools import flip_byte

import sgn_fast
from sgn_fast import StoreError

RING = np.array([range(3000), np.roll(range(3000), 1)])
# Another ring, so that every file has the same size.
OTHER_RING = RING * 7 % 3000
QUESTIONS = [
    lambda store: store.ball(2500),
    lambda store: store.eta(2500, 2502),
    lambda store: list(store.chunks()),
    lambda store: store.verify(),
]


@pytest.fixture(params=[0, 0.03], ids=["at once", "settled"])
def store(tmp_path, request):
    store = sgn_fast.write(RING, tmp_path / "store", node_attr=[1] * 3000, names=range(3000))
    time.sleep(request.param)
    for question in QUESTIONS:
        question(store)
    return store


def copy_over(path, keep_times):
    other = sgn_fast.write(OTHER_RING, path.with_name("other")).path
    times = {file: file.stat() for file in path.rglob("*.npy")}
    shutil.copytree(other, path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for file, status in times.items() if keep_times else ():
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def truncate(path):
    for file in path.rglob("*.npy"):
        os.truncate(file, 130)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path: copy_over(path, False), "was replaced"),
        (lambda path: copy_over(path, True), "was replaced"),
        (lambda path: sgn_fast.write(path_edges(9), path, overwrite=True), "was replaced"),
        (truncate, "is truncated"),
        (shutil.rmtree, "moved or deleted"),
    ],
)
def test_the_error_names_the_cause_and_what_was_read_stays_right(store, change, cause):
    mapped, chunk = next(store.chunks()), next(store.chunks(copy=True))
    labels, names = store.labels, store.names
    change(store.path)
    for question in [
        *QUESTIONS,
        lambda store: store.vertex,
        lambda store: store.graph,
        lambda _: mapped.ball(2500),
        lambda _: mapped.vertex,
    ]:
        with pytest.raises(StoreError, match=cause):
            question(store)
    expected = sgn_fast.precompute(RING, node_attr=[1] * 3000)
    assert as_bytes(chunk) == as_bytes(expected)
    assert (labels.tolist(), names.tolist()) == (expected.labels.tolist(), list(range(3000)))


def test_files_that_were_only_touched_still_serve(store):
    for file in store.path.rglob("*.npy"):
        file.write_bytes(file.read_bytes())
    assert store.ball(2500).tolist() == [2498, 2499, 2500, 2501, 2502]


def test_close_and_with(tmp_path):
    with sgn_fast.write(RING, tmp_path) as store:
        chunk, vertex = next(store.chunks()), store.vertex
    for question in [*QUESTIONS, lambda store: store.vertex, lambda store: store.graph]:
        with pytest.raises(StoreError, match="is closed"):
            question(store)
    store.close()
    assert chunk.vertex.tolist() == vertex.tolist()
    assert "num_pairs=15000" in repr(store)


def is_held(path):
    open_files = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    return str(path) in Path("/proc/self/maps").read_text() + "".join(open_files)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs /proc")
@pytest.mark.parametrize("step", ["close", "replace", "mend"])
def test_only_chunks_hold_files_and_they_let_go(tmp_path, step):
    store = sgn_fast.write(RING, tmp_path)
    for question in QUESTIONS:
        question(store)
    assert not is_held(tmp_path)
    chunk = next(store.chunks())
    assert is_held(chunk.vertex.filename)
    flip_byte(tmp_path / "shard-000000/link.npy")
    if step == "close":
        store.close()
    else:
        sgn_fast.write(RING, tmp_path, 3 if step == "replace" else 2, overwrite=True)
    assert not is_held(tmp_path)
