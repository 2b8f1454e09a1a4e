"""Tells a file's format, by its content or else its name, and calls that format's reader."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from .._listing import Listing
from ._adjacency import looks_like_metis, read_adjacency, read_metis
from ._arrays import read_arrays
from ._edge_list import read_edge_list
from ._libraries import read_gml, read_pajek, read_xml
from ._numbered import BANNER, PROBLEM_LINE, read_dimacs, read_matrix_market
from ._parts import Part, open_part
from ._request import FORMATS, Request
from ._tables import read_tables

_READERS: dict[str, Callable[[Part, Request], Listing]] = {
    "mtx": read_matrix_market,
    "npy": read_arrays,
    "npz": read_arrays,
    "adjlist": read_adjacency,
    "sif": read_adjacency,
    "metis": read_metis,
    "dimacs": read_dimacs,
    "pajek": read_pajek,
    "gml": read_gml,
    "graphml": read_xml,
    "gexf": read_xml,
}
_FORMATS_OF_OPTIONS = {
    "columns": ("edgelist", "parquet", "arrow"),
    "edge_column": ("edgelist", "parquet", "arrow", "pajek", "gml", "graphml", "gexf"),
    "bipartite": ("edgelist", "parquet", "arrow", "mtx", "npy", "npz"),
}

# In these three tables, a name that is not one of FORMATS is refused.
_BY_BYTES = {
    "parquet": rb"PAR1\x15",
    "arrow": rb"ARROW1\0|\xff\xff\xff\xff",
    "npy": rb"\x93NUMPY",
    "npz": rb"PK\x03\x04",
    "a tar archive; unpack it first": rb".{257}ustar",
    "a 7z, RAR or LZ4 archive; unpack it first": rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18",
    "an old Excel workbook": rb"\xd0\xcf\x11\xe0",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "an HDF5 file": rb"\x89HDF",
    "a pickle, which could run code": rb"\x80[\x02-\x05]",
    "an SQLite database": rb"SQLite format 3\0",
    "an R data file": rb"RD[XA]\d\n|X\n\0",
    "a graph-tool file": rb"\xe2\x9b\xbe gt",
    "an ORC, Avro or Feather 1 table": rb"ORC[\0-\x08\n\x11]|Obj\x01|FEA1\0",
}
_BY_TEXT = {
    "graphml": r"<(?s:.{0,9999}?)(?<=<)graphml\b",
    "gexf": r"<(?s:.{0,9999}?)(?<=<)gexf\b",
    "pajek": r"(?i:\*(?:vertices|network)\b)",
    "gml": r"(?:(?:Creator|Version)\s.*\s+)*graph\s*\[",
    "XML or HTML": r"<(?:\?xml|(?i:!doctype|html))",
    "JSON": r'\{\s*"[^"\n]*"\s*:|\[\s*[\[{]',
    "Graphviz DOT": r"(?://.*\s+|/\*(?s:.*?)\*/\s*){0,99}(?i:(?:strict\s+)?(?:di)?graph)\b[^\n{,]{0,99}\s*\{(?!'|\})",
    "UCINET DL": r"(?i:dl[\s,]+n[rcm]?\s*=|dl *\n)",
    "LEDA": r"LEDA\.GRAPH",
    "GUESS GDF": r"(?i:nodedef>)",
    "Tulip": r"\(tlp\b",
    "Netdraw VNA": r"(?i:\*(?:node|tie) data)",
    "Ligra's adjacency format": r"(?:Weighted)?AdjacencyGraph\s",
    "a list of t, v and e rows, as gSpan's": r"(?:t [#\d].*\s+)?(?:v \d+ .*\s+){2}(?s:.*?)(?<=\n)e \d+ \d",
    "Harwell-Boeing": r".*\n[ \d]+\n(?i:[rcpi][suhzr][ae]) +\d+ +\d+ +\d",
    "RDF Turtle": r"@(?:prefix|base) .*<",
    "a Git LFS pointer; fetch the file itself": r"version https://git-lfs",
}
_BY_SUFFIX = {
    "mtx": ".mtx",
    "adjlist": ".adjlist .adj",
    "sif": ".sif",
    "metis": ".metis",
    "gml": ".gml",
    "graph6": ".g6 .s6 .d6",
    "Trivial Graph Format": ".tgf",
    "a hypergraph": ".hgr .gmt",
    "LGL": ".lgl",
}


def read_listing(paths: list[str], request: Request) -> Listing:
    """The graph in one file, or in the parts of one table."""
    with open_part(paths[0], request) as first:
        format = request.chosen["format"] = request.format or find_format(first)
        for option, formats in _FORMATS_OF_OPTIONS.items():
            if (
                (value := getattr(request, option)) is not None
                and value is not False
                and format not in formats
            ):
                raise ValueError(f"{option.replace('_', ' ')} cannot apply to a file in the format {format}")
        if len(paths) > 1:
            request.chosen["parts"] = len(paths)
        if format in ("parquet", "arrow"):
            return read_tables(paths, request)
        if format == "edgelist":
            return read_edge_list(_each_part(first, paths[1:], request), request)
        if len(paths) > 1:
            raise ValueError(f"only edge lists, Parquet and Arrow are read in parts, and this is {format}")
        return _READERS[format](first, request)


def _each_part(first: Part, others: list[str], request: Request) -> Iterator[Part]:
    yield first
    for path in others:
        with open_part(path, request) as part:
            if not request.format and (format := find_format(part)) != "edgelist":
                raise ValueError(f"this part is {format}, but the first is an edge list")
            yield part


def find_format(part: Part) -> str:
    """One of FORMATS, or an error that names what the file is."""
    format = next(_signs(part))
    if format not in FORMATS:
        advice = "" if ";" in format else "; save it as an edge list, or in a format that docs/files.md lists"
        raise ValueError(f"this is {format}{advice}")
    return format


def _signs(part: Part) -> Iterator[str]:
    yield from (format for format, magic in _BY_BYTES.items() if re.match(magic, part.start, re.DOTALL))
    if BANNER.match(part.top):
        yield "mtx"
    if PROBLEM_LINE.match(part.top):
        yield "dimacs"
    yield from (format for format, start in _BY_TEXT.items() if re.match(start, part.body))
    yield from (format for format, suffixes in _BY_SUFFIX.items() if part.suffix in suffixes.split())
    # Plain edge lists are named .graph too.
    yield "metis" if part.suffix == ".graph" and looks_like_metis(part.top) else "edgelist"
