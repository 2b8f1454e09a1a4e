"""The figure that `draw` returns, and the page that it is."""

import base64
import gzip
import html
import json
import os
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

SCRIPTS = ("scene.js", "search.js", "colours.js", "main.js")


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


class Figure:
    """An interactive page that needs no network or server. As a cell's last value, a notebook shows it.

    Attributes:
        html: The whole page.
        height: The height of its frame in a notebook, in pixels.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        # Packed like this the data is several times smaller, and no vertex name can be taken for markup.
        packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), compresslevel=4, mtime=0)
        self.html = Template(_asset("page.html")).substitute(
            style=_asset("page.css"),
            script="\n".join(map(_asset, SCRIPTS)),
            data=base64.b64encode(packed).decode(),
        )
        self.height = 900 if len(data["graphs"]) == 2 else 720

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to `path`, replacing any file there."""
        Path(path).write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        # The frame keeps our styles and ids from the notebook and from other figures. IPython warns of
        # output that is a bare iframe.
        return (
            '<div><iframe title="sgn_fast explorer" sandbox="allow-scripts" '
            f'style="width:100%;height:{self.height:d}px;border:0" '
            f'srcdoc="{html.escape(self.html)}"></iframe></div>'
        )

    def __repr__(self) -> str:
        return f"<sgn_fast figure of {len(self.html) // 1000:,} kB: show it in a notebook, or save(path) it>"
