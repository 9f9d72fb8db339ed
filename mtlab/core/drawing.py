"""Small pieces of HTML, with which results draw themselves in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from mtlab.core.links import Link
from mtlab.core.ragged import Array


def table_html(rows: Sequence[Sequence[str]], caption: str = "") -> str:
    """The first row is the header."""

    def row_html(row: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

    body = "".join(row_html(row, "td") for row in rows[1:])
    return f"<table><caption>{escape(caption)}</caption>{row_html(rows[0], 'th')}{body}</table>"


def link_weights(source: Sequence[str], target: Sequence[str], links: Iterable[Link]) -> Array:
    weights = np.zeros((len(target), len(source)))
    for i, j in links:
        weights[j, i] = 1
    return weights


def grid_html(source: Sequence[str], target: Sequence[str], weights: Array, caption: str) -> str:
    """`weights` [target, source] run from 0 to 1."""
    upright = "writing-mode:vertical-rl;text-align:right;padding:2px"
    head = "".join(f'<th style="{upright}">{escape(word)}</th>' for word in source)
    rows = (
        f"<tr><th>{escape(word)}</th>"
        + "".join(f'<td style="background:rgba(47,111,208,{weight:.2f})"></td>' for weight in row)
        + "</tr>"
        for word, row in zip(target, weights, strict=True)
    )
    body = f"<tr><td></td>{head}</tr>{''.join(rows)}"
    return f"<table><caption>{escape(caption)}</caption>{body}</table>"
