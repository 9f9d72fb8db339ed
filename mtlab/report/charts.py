"""Charts as SVG with real text, in the colour of the page around them."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtlab.report.units import printable

COLOURS = (
    *("#2f6fd0", "#e07b1a", "#2a9d62", "#d1453b", "#9467bd", "#a0714f", "#d85fb0"),
    *("#7f8894", "#a3a626", "#17a9be", "#e6b422", "#5b52d6", "#f08a7a", "#6fc28b"),
)
_MARKERS = "osD^vPX"
_INK = "#010203"  # stands for `currentColor`, which matplotlib does not know
_STYLE = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "grid.color"], _INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], _INK),
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.linewidth": 0.6},
    **{"axes.grid": True, "axes.grid.axis": "y", "grid.alpha": 0.15, "font.size": 9},
    **{"lines.linewidth": 1.4, "lines.markersize": 4.5, "legend.frameon": False},
    "svg.fonttype": "none",
    "text.parse_math": False,  # a `$` in a system's name is a dollar sign
}
_LONGEST_LABEL = 24


class Series(NamedTuple):
    number: int  # of the system, which keeps its colour in every chart
    name: str
    x: Sequence[float]
    y: Sequence[float]


def line_chart(
    series: Sequence[Series], titles: tuple[str, str], ticks: Sequence[str] = (), log: bool = False
) -> str:
    """With `ticks`, x counts them from 0. A series of one point is a dot."""

    def draw(axes: Axes) -> None:
        lines = [
            axes.plot(
                own.x,
                own.y,
                color=colour_of(own.number),
                marker=_MARKERS[own.number % len(_MARKERS)],
                markersize=8 if len(own.x) == 1 else 2 if len(own.x) > 10 else 4.5,
            )[0]
            for own in series
        ]
        axes.set(xlabel=titles[0], ylabel=titles[1])
        axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        if ticks:
            axes.set_xticks(range(len(ticks)), ticks)
        if log:
            xs = [x for own in series for x in own.x]
            axes.set(xscale="log", xlim=(min(xs) / 2, max(xs) * 2))
            steps = (1.0, 2.0, 5.0) if max(xs) < 30 * min(xs) else (1.0,)
            axes.xaxis.set_major_locator(ticker.LogLocator(subs=steps))
            axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.10g}")
            axes.xaxis.set_minor_formatter(ticker.NullFormatter())
        labels = [_label(own.name) for own in series]
        n_columns = max(1, min(4, 56 // (max(map(len, labels)) + 5)))
        axes.figure.legend(lines, labels, loc="outside lower center", ncols=n_columns, fontsize=8)

    return _svg(draw, 2.8 + 0.09 * len(series), titles)


def interval_chart(series: Sequence[Series]) -> str:
    """Each series has its low end, its score and its high end as `x`."""

    def draw(axes: Axes) -> None:
        for place, own in enumerate(series):
            axes.plot(own.x, [place] * 3, color=colour_of(own.number), marker="o", markevery=[1])
        axes.set_yticks(range(len(series)), [_label(own.name) for own in series])
        axes.set(xlabel="BLEU, with its 95% interval", ylim=(len(series) - 0.5, -0.5))

    return _svg(draw, 0.9 + 0.27 * len(series), ("ranking", ""))


def colour_of(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def _label(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_LABEL else f"…{name[1 - _LONGEST_LABEL :]}")


def _svg(draw: Callable[[Axes], None], height: float, titles: tuple[str, str]) -> str:
    output = io.StringIO()
    own = _STYLE | {"svg.hashsalt": "".join(titles)}  # ids that repeat, but not between charts
    # The browser draws the text, so glyphs that matplotlib's own font lacks do not matter.
    with style.context(["default", own]), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(4.6, height), layout="constrained")
        draw(figure.add_subplot())
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(output, format="svg", transparent=True, metadata=metadata)
    svg = output.getvalue()
    return svg[svg.index("<svg") :].replace(_INK, "currentColor")
