"""Formats that igraph and networkx read: Pajek, GML, GraphML and GEXF."""

from __future__ import annotations

import html
import importlib
import io
import re
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._buffers import as_numpy, from_texts
from .._ends import find_column, shown
from .._graph import _detached
from .._listing import Listing, column, column_names
from .._sources import list_edges
from ._ids import plain_integers
from ._parts import Part, open_part
from ._request import Request

# About what each library holds for a character of the file.
_IGRAPH_BYTES, _NETWORKX_BYTES = 16, 40


def read_pajek(part: Part, request: Request) -> Listing:
    """igraph stops at a blank line, and takes the direction of all edges from the last section."""
    text = re.sub(r"(?m)^[^\S\n]*(?:%.*)?\n|^[^\S\n]+", "", _whole_text(part, request, _IGRAPH_BYTES) + "\n")
    sections: dict[str, list[str]] = {"vertices": [], "arcs": [], "edges": []}
    networks = re.findall(r"(?im)^\*network\b", text)
    # A project file goes on with partitions and vectors, which have vertices of their own.
    text = re.split(r"(?im)^\*(?:partition|vector|permutation|cluster|hierarchy)\b", text)[0]
    for section in re.split(r"(?m)^\*", text)[1:]:
        title, _, body = section.partition("\n")
        word = re.split(r"[\s:]", title.lower())[0]
        kind = "arcs" if word == "matrix" else word.removesuffix("list")
        if kind == "vertices" or (kind in sections and body):
            sections[kind].append(f"*{title if kind == 'vertices' else word}\n{body}")
        elif kind not in (*sections, "network", "description"):
            raise ValueError(f"the Pajek section *{word} is not known")
    if len(networks) > 1 or len(sections["vertices"]) != 1:
        raise ValueError("expected one Pajek network, with one *Vertices section")
    kinds = [kind for kind in ("arcs", "edges") if sections[kind]] or ["edges"]
    graphs = [_igraph("Pajek", "".join(sections["vertices"] + sections[kind])) for kind in kinds]
    graph = graphs[0]
    if len(graphs) == 2:
        # Among arcs, an edge is one arc each way.
        graphs[1].to_directed("mutual")
        graph.to_directed("arbitrary")
        edges = graphs[1].es
        graph.add_edges(graphs[1].get_edgelist(), {name: edges[name] for name in edges.attributes()})
    return _listing(graph, request, ["name", "id"], range(1, graph.vcount() + 1))


def read_gml(part: Part, request: Request) -> Listing:
    text = _whole_text(part, request, _IGRAPH_BYTES)
    if len(re.findall(r"\bgraph\s*\[", re.sub(r'"[^"]*"|#.*', "", text))) > 1:
        raise ValueError("the file holds several graphs; save each in its own")
    # igraph leaves numbered entities as they are, and networkx writes every accent as one.
    text = re.sub(
        r"&#\w+;", lambda found: html.escape(html.unescape(found[0]), False).replace('"', "&quot;"), text
    )
    if re.search(r'\bnode\s*\[\s*id\s+"', text):
        # Gephi writes ids as text, which the format and igraph forbid.
        graph = _networkx("gml", lambda networkx: networkx.parse_gml(text, label=None))
        return _listing(graph, request, ["label"], list(graph))
    graph = _igraph("GML", text)
    listing = _listing(graph, request, ["label", "name", "id"], range(graph.vcount()))
    is_stated = "multigraph" in graph.attributes() and bool(graph["multigraph"])
    return listing._replace(multigraph=listing.multigraph or is_stated)


def read_xml(part: Part, request: Request) -> Listing:
    """GraphML or GEXF."""
    format, text = request.chosen["format"], _whole_text(part, request, _NETWORKX_BYTES)
    # networkx would read only the first graph, and drop what is inside a group unless yEd marked it.
    if text.count("</graph>") > 1 + text.count('yfiles.foldertype="group"'):
        raise ValueError("the file holds several graphs, or graphs within vertices; save each in its own")
    data = re.sub(r"^<\?xml[^>]*>", "", text).encode()
    if "\ufffd" in text:
        # The XML parser knows the encodings that a file may declare.
        with open_part(part.path, request) as again:
            data = again.bytes.read()
    # The versions of GEXF list vertices and edges alike, and networkx knows few of them.
    data = re.sub(rb"""xmlns=["'][^"']*gexf[^"']*["']""", b'xmlns="http://www.gexf.net/1.2draft"', data)

    def parse(data: bytes) -> Any:
        return _networkx(format, lambda networkx: getattr(networkx, f"read_{format}")(io.BytesIO(data)))

    try:
        graph = parse(data)
    except ValueError:
        # An attribute of a type that networkx does not know, such as a vector, need not cost the graph.
        graph = parse(
            re.sub(rb"(?s)<(key|data|attributes|attvalues)\b(?:[^>]*/>|.*?(?:</\1>|\Z))", b"", data)
        )
    return _listing(graph, request, [], list(graph))


def _networkx(format: str, read: Callable[[Any], Any]) -> Any:
    networkx = _library("networkx")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return read(networkx)
    except MemoryError:
        raise
    except Exception as error:
        # What networkx raises for damage ranges from ParseError to KeyError.
        raise ValueError(f"networkx cannot read this as {format} ({type(error).__name__}: {error})") from None


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ImportError(
            f'this format needs {name}: pip install ".[formats]" in a clone of sgn_fast'
        ) from None


def _whole_text(part: Part, request: Request, bytes_per_char: int) -> str:
    blocks = []
    for data, _ in part.blocks():
        request.job.count_as_used(bytes_per_char * len(data))
        blocks.append(data.decode())
    return "".join(blocks).lstrip()


def _igraph(format: str, text: str) -> Any:
    igraph = _library("igraph")
    # igraph reads only real files, and warns of each attribute that it leaves out.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        (path := Path(folder, "graph")).write_bytes(text.encode())
        try:
            return getattr(igraph.Graph, f"Read_{format}")(str(path))
        except igraph.InternalError as error:
            reason = re.sub(r"^Error at \S+ ", "", str(error))
            raise ValueError(f"igraph cannot read this as {format}: {reason}") from None


def _listing(graph: Any, request: Request, attributes: list[str], names: Any) -> Listing:
    """Names the vertices by the first of the `attributes` that tells them all apart, or else by `names`."""
    listing = list_edges(graph, None, request.job)
    for attribute in attributes:
        labels = column(listing.vertex_columns, attribute) or []
        if not request.encoding and (damaged := [label for label in labels if "\ufffd" in str(label)]):
            raise ValueError(
                f"{shown(damaged[0])} is not UTF-8; pass encoding= (--encoding), such as 'latin-1'"
            )
        # A missing label is empty, None or NaN.
        texts = {_as_text(label) for label in labels if label not in ("", None) and label == label}
        if labels and len(texts) == len(labels):
            names = labels
            break
    if not isinstance(names, range):
        names = plain_integers(from_texts(map(_as_text, names)))
        names = as_numpy(names).copy() if names.type == "int64" else names
    if request.edge_column is not None:
        known = column_names(listing.edge_columns)
        request.edge_labels = column(
            listing.edge_columns, known[find_column(request.edge_column, known, len(known))]
        )
    return _detached(listing, request.job)._replace(names=names)


def _as_text(name: Any) -> str:
    """igraph reads every number as a float."""
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)
