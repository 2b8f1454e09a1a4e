"""Fuzzes `read_graph`: python tests/fuzz/fuzz_files.py --seconds 600

A graph written in any accepted style must come back as it was. A damaged file must give a graph or a
ValueError, and the same graph whether or not its blocks are tidied first.
"""

import bz2
import gzip
import io
import lzma
import warnings
from unittest import mock

import networkx as nx
import numpy as np
import pyarrow as pa
from fuzzing import damage, main
from pyarrow import feather, parquet

from sgn_fast.files import _cells, _parts, read_graph

WORDS = ["a", "NA", "007", "7", "null", "Zoë", "猫", "C#", "5%", "x-y", "1.5", "=1+1", "o'k"]
PIECES = [
    piece.encode() for piece in [*" \t,;\"'#%\n\r\0-+.0e{}x9\ufeff\u00a0\x1c", " #", "  ", "9" * 19, "\n\n"]
]
SMALL_FILES = [
    (b"% c\n4 3 1\n2 9\n1 9 3 8 4 7\n2 8\n2 7\n", ".graph"),
    (b"a b c\nb: c\nd\n", ".adjlist"),
    (b"a\tpp\tb\tc\nd\n", ".sif"),
    (b"c x\np edge 3 2\ne 1 2\ne 2 3\n", ".col"),
    (b"#time\tfrom\tto\n9\t1\t2\n8\t2\t3\n", ""),
    (b",0,1,w\n0,1,2,0.5\n1,2,3,1\n", ""),
]
COMPRESSORS = [lambda data: gzip.compress(data, mtime=0), bz2.compress, lzma.compress]


def random_edges(rng, separator):
    kind = rng.choice(["small", "huge", "words"])
    if kind == "words":
        pool = WORDS + ["New York", "a, b", 'say "hi"'] * (separator.strip(" ") != "")
    else:
        pool = [rng.randrange(30) if kind == "small" else rng.randrange(-(10**20), 10**20) for _ in range(9)]
    edges = [(rng.choice(pool), rng.choice(pool)) for _ in range(rng.randrange(2, 25))]
    return [*edges, ("a", "b")] if kind == "words" else edges


def edge_list(rng):
    """A file's bytes, its edges, and whether it has a header."""
    separator = rng.choice([" ", "  ", "\t", ",", ";", ", "])
    edges = random_edges(rng, separator)
    quote_all, extra = rng.random() < 0.2, rng.choice([[], [], ["1.5"], ["3", "x"]])

    def row(cells):
        cells = [str(cell) for cell in cells]
        quoted = [quote_all or "," in cell or '"' in cell for cell in cells]
        return separator.join(
            '"' + c.replace('"', '""') + '"' if q else c for c, q in zip(cells, quoted, strict=True)
        )

    lines = [row([*edge, *extra]) for edge in edges]
    names = rng.choice([None, ["Source", "Target"], ["x1", "x2"]])
    if names:
        lines.insert(0, row(names + ["w", "z"][: len(extra)]))
    for _ in range(rng.choice([0, 0, 3])):
        lines.insert(rng.randrange(len(lines) + 1), rng.choice(["", "  ", "# a, b", '% "']))
    if rng.random() < 0.2:
        lines[:0] = ["Title", ""]
    end = rng.choice(["\n", "\r\n", "\r"])
    text = rng.choice(["", "\ufeff"]) + end.join(lines) + rng.choice(["", end])
    return text.encode(), edges, bool(names)


def other_format(rng):
    edges = np.array([[rng.randrange(5) for _ in range(4)] for _ in range(2)])
    file = io.BytesIO()
    form = rng.randrange(12)
    if form == 0:
        np.save(file, edges)
    elif form == 1:
        rng.choice([np.savez, np.savez_compressed])(file, edge_index=edges, num_nodes=5)
    elif form == 2:
        np.savez(file, format=b"csr", shape=[2, 5], indptr=[0, 1, 4], indices=edges[0])
    elif form == 3:
        file.write(b"%%MatrixMarket matrix array real symmetric\n2 2\n1\n0\n1\n")
    elif form == 6:
        table = pa.table({"from": list(map(str, edges[0])), "to": edges[1]})
        rng.choice([parquet.write_table, feather.write_feather])(table, file)
    elif form == 7:
        write = rng.choice([nx.write_gml, nx.write_pajek, nx.write_graphml, nx.write_gexf])
        write(nx.DiGraph(edges.T.tolist()), file)
    elif form > 7:
        return rng.choice(SMALL_FILES)
    else:
        file.write(b"% bip\n" if form == 4 else b"%%MatrixMarket matrix coordinate pattern general\n5 6 4\n")
        np.savetxt(file, edges.T + 1, "%d")
    return file.getvalue(), ""


def outcome(path, **options):
    """The named edges, or None for a refusal."""
    try:
        graph = read_graph(path, max_memory=1 << 26, **options)
    except (ValueError, MemoryError):
        return None
    assert graph.edge_index.min(initial=0) >= 0
    if graph.num_nodes > 10**6:
        return graph.edge_index.tolist()
    return [tuple(edge) for edge in graph.names[graph.edge_index].T.tolist()]


def try_once(rng, folder):
    path = folder / "edges"
    data, edges, has_header = edge_list(rng)
    header = rng.choice([None, has_header])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path.write_bytes(data)
        # Random rows may happen to look like something else, and then the reader may ask.
        assert outcome(path, header=header) in (edges, None), data
        assert outcome(path, header=has_header, columns=(0, 1)) == edges, data

        data, suffix = other_format(rng) if rng.random() < 0.4 else (data, "")
        data = damage(rng, rng.choice(COMPRESSORS)(data) if rng.random() < 0.05 else data, PIECES)
        path = path.with_suffix(suffix)
        path.write_bytes(data)
        options = {
            "header": rng.choice([header, None, True, False]),
            "num_nodes": rng.choice([None, None, 30]),
            "columns": rng.choice([None] * 6 + [(0, 1), (2, 1)]),
            "bipartite": rng.choice([None] * 6 + [True]),
        }
        with mock.patch.object(_parts, "BLOCK_CHARS", rng.choice([40, 1 << 20])):
            found = outcome(path, **options)
            with mock.patch.object(_cells, "_needs_tidying", return_value=True):
                assert found == outcome(path, **options), (data, options)


if __name__ == "__main__":
    main(try_once)
