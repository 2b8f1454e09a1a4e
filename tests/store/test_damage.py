"""Unfinished and damaged stores are refused, and the call that wrote them mends them."""

import os
import shutil

import numpy as np
import pytest
from sample_graphs import path_edges
from store_tools import contents, flip_byte, rewrite_manifest

import sgn_fast
from sgn_fast import StoreError


def write(path, **options):
    return sgn_fast.write(path_edges(30), path, shard_bytes=1500, **{"names": list("ab" * 15), **options})


@pytest.fixture
def store(tmp_path):
    return write(tmp_path / "store").path


@pytest.mark.parametrize(
    "damage", [flip_byte, lambda path: flip_byte(path, 22), lambda path: os.truncate(path, 100), os.remove]
)
def test_damage_to_any_array_is_found_and_mended(store, damage):
    sound = contents(store)
    for path in [*store.glob("input/*"), *store.glob("shard-000001/*")]:
        damage(path)
        with pytest.raises(StoreError, match=path.name):
            sgn_fast.load(store).verify()
        untouched = (store / "shard-000000/vertex.npy").stat().st_mtime_ns
        write(store)
        assert contents(store) == sound
        assert (store / "shard-000000/vertex.npy").stat().st_mtime_ns == untouched


def test_damage_deep_in_a_large_file(tmp_path):
    store = sgn_fast.write(path_edges(200_000), tmp_path)
    flip_byte(tmp_path / "shard-000000/vertex.npy", 3_000_000)
    with pytest.raises(StoreError, match="checksum"):
        store.ball(0)


def test_load_itself_checks_sizes(store):
    os.truncate(store / "shard-000001/link.npy", 130)
    with pytest.raises(StoreError, match="130 bytes"):
        sgn_fast.load(store)


def edit(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new))


def empty(path):
    os.truncate(path, 0)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (edit('"delta": 2', '"delta": 3'), "checksum"),
        (edit("}", ""), "damaged"),
        (empty, "empty"),
        (os.remove, "not a store"),
    ],
)
@pytest.mark.parametrize("also_emptied", ["nothing", "shard-000001/*", "*/*"])
def test_a_lost_manifest_is_mended(store, damage, cause, also_emptied):
    (store / "notes.txt").write_text("mine")
    sound = contents(store)
    damage(store / "manifest.json")
    for path in store.glob(also_emptied):
        empty(path)
    with pytest.raises(StoreError, match=cause):
        sgn_fast.load(store)
    write(store)
    assert contents(store) == sound


@pytest.mark.parametrize("options", [{}, {"delta": 1, "overwrite": True}])
def test_your_arrays_outlast_a_lost_manifest(store, options):
    mine = {"labels": np.arange(30), "names": np.array(["a"], object), "roots": np.ones(30, bool)}
    for name, array in mine.items():
        np.save(store / "input" / name, array)
    (store / "manifest.json").unlink()
    os.truncate(store / "input/neighbours.npy", 61)
    with pytest.raises(FileExistsError, match=r"labels\.npy is no part of the store"):
        write(store, node_attr=range(30), **options)
    write(store, **options).verify()
    for name, array in mine.items():
        assert np.array_equal(np.load(store / f"input/{name}.npy", allow_pickle=True), array)


@pytest.mark.parametrize(
    "other",
    [
        {"delta": 3},
        {"mode": "dfs"},
        {"max_degree": 1},
        {"roots": [1]},
        {"names": None},
        {"names": list("ba" * 15)},
    ],
)
def test_a_lost_manifest_is_no_leave_to_replace_the_store(store, other):
    empty(store / "manifest.json")
    before = contents(store)
    with pytest.raises(FileExistsError, match="not this call's"):
        write(store, **other)
    assert contents(store) == before
    write(store, overwrite=True, **other)
    assert contents(store) == contents(write(store.with_name("fresh"), **other).path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (edit('"version": 1', '"version": 3'), "upgrade"),
        (edit("sgn-fast store", "other"), "not the manifest"),
    ],
)
def test_an_unknown_format_is_replaced_only_on_request(store, change, cause):
    sound = contents(store)
    change(store / "manifest.json")
    with pytest.raises(StoreError, match=cause):
        sgn_fast.load(store)
    with pytest.raises(FileExistsError, match="overwrite"):
        write(store)
    write(store, overwrite=True)
    assert contents(store) == sound


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content["shards"].pop(),
        lambda content: content["boundaries"].reverse(),
        lambda content: content["settings"].update(num_nodes=2**40),
        lambda content: content["settings"].update(max_degree=3),
        lambda content: content.update(version=2),
        lambda content: content["shards"][0]["link"].update(shape=[1]),
        lambda content: content["input"].update({"../other": content["input"]["graph_ptr"]}),
    ],
)
def test_a_manifest_that_contradicts_itself(store, change):
    rewrite_manifest(store, change)
    with pytest.raises(StoreError, match="cannot be used"):
        sgn_fast.load(store)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
@pytest.mark.parametrize("name", ["manifest.json", "shard-000000", "input/neighbours.npy"])
def test_links_are_not_followed(store, tmp_path, name):
    shutil.move(store / name, tmp_path / "outside")
    (store / name).symlink_to(tmp_path / "outside")
    with pytest.raises(StoreError, match="no plain"):
        sgn_fast.load(store)


def test_what_is_no_store(tmp_path):
    with pytest.raises(FileNotFoundError):
        sgn_fast.load(tmp_path / "nothing")
    with pytest.raises(StoreError, match="not a store"):
        sgn_fast.load(tmp_path)
