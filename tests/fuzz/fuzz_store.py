"""Fuzzes `load`: python tests/fuzz/fuzz_store.py --seconds 600

A damaged store must be refused or answer as it did before, and writing it again must mend it. A store whose
checksums were made to fit its damage may answer anything, but only with results or ordinary errors; opened
before the damage, it too must refuse or answer as it did.
"""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from fuzzing import damage, main

import sgn_fast
from sgn_fast.store._arrays import ArrayInfo

sys.path.append(str(Path(__file__).parents[1]))
from store_tools import contents, rewrite_manifest

PIECES = [b"0", b"9", b"-", b'"', b"[", b"}", b",", b" ", b"\xff", b"null", b"1e99"]
ODD_JSON = [None, True, -1, 0, 1, 2, 2**31, 2**62, 10**30, 1.5, "", "dfs", "text", "../x", [], [[]], [3], {}]
QUESTIONS = [
    lambda store: [store.ball(v).tolist() for v in store.roots],
    lambda store: [store.eta(v, u).tolist() for v in store.roots[:4] for u in store.ball(v)],
    lambda store: [part.tolist() for part in store.eta_csr()],
    lambda store: [chunk.target.tolist() for chunk in store.chunks()],
    lambda store: store.mode == "dfs" and (store.cut_vertices().tolist(), store.cut_edges().tolist()),
    lambda store: store.names is None or store.names.tolist(),
    lambda store: store.to_arrow().to_pydict(),
    lambda store: store.colours.tolist(),
    lambda store: store.graph.neighbours.tolist(),
    lambda store: (store.delta, store.mode, store.max_degree, store.num_nodes, store.num_pairs, store.nbytes),
]


def random_call(rng):
    nodes = rng.randrange(1, 12)
    return {
        "edge_index": [[rng.randrange(nodes) for _ in range(nodes + 3)] for _ in range(2)],
        "num_nodes": nodes,
        "delta": rng.randrange(1, 4),
        "mode": rng.choice(["bfs", "dfs"]),
        "roots": rng.choice([None, [rng.randrange(nodes) for _ in range(3)]]),
        "names": rng.choice([None, range(nodes), [f"é{v}" for v in range(nodes)], [10**20] * nodes]),
        "node_attr": rng.choice([None, [v % 2 for v in range(nodes)]]),
        "max_degree": rng.choice([None, None, 2]),
        "shard_bytes": rng.choice([400, 10**6]),
    }


def forge_array(rng, store):
    path = rng.choice(sorted(store.glob("*/*.npy")))
    array = np.load(path)
    if array.size:
        limits = np.iinfo(array.dtype)
        value = rng.choice([limits.min, limits.max, -2, -1, 0, 1, rng.randrange(40)])
        array.flat[rng.randrange(array.size)] = max(value, limits.min)
    np.save(path, array)

    def change(content):
        folder = path.parent.name
        arrays = content["input"] if folder == "input" else content["shards"][int(folder[6:])]
        arrays[path.stem]["checksum"] = ArrayInfo.of(path.stem, [array]).checksum

    rewrite_manifest(store, change)


def forge_json(rng, content):
    key = rng.choice(list(content) if isinstance(content, dict) else range(len(content)))
    if content[key] and isinstance(content[key], dict | list) and rng.random() < 0.8:
        forge_json(rng, content[key])
    elif rng.random() < 0.2:
        del content[key]
    else:
        content[key] = rng.choice(ODD_JSON)


def try_once(rng, folder):
    call = random_call(rng)
    store = sgn_fast.write(path=folder, **call)
    answers, sound = [question(store) for question in QUESTIONS], contents(folder)
    opened_before = sgn_fast.load(folder)
    opened_before.verify()
    kind = rng.choice(["bytes", "array", "json"])
    if kind == "bytes":
        path = rng.choice([folder / "manifest.json", rng.choice(sorted(folder.glob("*/*.npy")))])
        path.write_bytes(damage(rng, path.read_bytes(), PIECES))
    elif kind == "array":
        forge_array(rng, folder)
    else:
        rewrite_manifest(folder, lambda content: forge_json(rng, content))

    for question, answer in zip(QUESTIONS, answers, strict=True):
        with suppress(sgn_fast.StoreError):
            assert question(opened_before) == answer
    with suppress(sgn_fast.StoreError):
        store = sgn_fast.load(folder, max_memory=1 << 28)
        allowed = sgn_fast.StoreError if kind == "bytes" else (ValueError, LookupError, MemoryError)
        for question, answer in zip(QUESTIONS, answers, strict=True):
            with suppress(allowed):
                assert question(store) == answer or kind != "bytes"
    if kind == "bytes":
        sgn_fast.write(path=folder, overwrite=True, **call).verify()
        assert {**contents(folder), "manifest.json": 0} == {**sound, "manifest.json": 0}


if __name__ == "__main__":
    main(try_once)
