"""What a lesson shows: blocks that read as HTML in Jupyter and as text anywhere else."""

import base64
import io
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from urllib.parse import quote

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import PIL.Image
from IPython import get_ipython
from IPython.display import Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

GOOD, BAD, NEUTRAL = "#009E73", "#D55E00", "#999999"
SCREEN_WIDTH = 860  # pixels
MOST_DIGITS = 12  # further digits of a computed number are mostly rounding error
# A table's columns under these names are the two ends of an interval.
ENDS = (("low", "high"), ("lower", "upper"), ("5%", "95%"), ("2.5%", "97.5%"), ("min", "max"))
# Jupyter would typeset whatever stands between two dollar signs in a user's column names.
AS_TYPED = 'class="tex2jax_ignore mathjax_ignore"'


@dataclass(repr=False)
class Block:
    """One piece of output."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


def is_interactive() -> bool:
    """True when a person drives the kernel: headless clients cannot answer `input()`."""
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel is not None and bool(kernel.get_parent()["content"].get("allow_stdin"))


def format_value(value: object, digits: int = 4) -> str:
    """Numbers to a few significant digits, also inside lists and dictionaries."""
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(format_value(item, digits) for item in value)}]"
    if isinstance(value, dict):
        return "; ".join(f"{key}: {format_value(item, digits)}" for key, item in value.items())
    if isinstance(value, float):
        return f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)


def format_within(value: float, width: float, digits: int = 3) -> str:
    """A point of an interval: at least `digits` digits, and enough to show two of the width.

    >>> [format_within(value, width=0.66) for value in (292.67, 293.0, 0.51234)]
    ['292.67', '293.00', '0.512']
    """
    if not (value and width > 0 and math.isfinite(value * width)):
        return format_value(float(value), digits)
    # The powers of ten of the value and of the width say how many digits lie between them.
    size, spread = (math.floor(math.log10(abs(number))) for number in (value, width))
    needed = min(size - spread + 2, MOST_DIGITS)
    if needed <= digits:
        return format_value(float(value), digits)
    return f"{value:.{max(needed - size - 1, 0)}f}" if -5 < size < 9 else f"{value:.{needed - 1}e}"


def line(text: str, color: str | None = None) -> Block:
    """Plain text, with a coloured rule at its side when it is a verdict or a result."""
    rule = f"border-left:4px solid {color};padding-left:.6em;" if color else ""
    style = f"{rule}margin:.4em 0;white-space:pre-wrap"
    return Block(text, f'<div {AS_TYPED} style="{style}">{escape(text)}</div>')


def folded(title: str, text: str) -> Block:
    """Text behind a small grey title, which a click opens."""
    summary = f'<summary style="color:{NEUTRAL};font-size:smaller">{escape(title)}</summary>'
    return Block(text, f"<details>{summary}{line(text).html}</details>")


def listing(text: str) -> Block:
    """Text whose columns line up, such as a tree's rules."""
    return Block(text, f'<pre {AS_TYPED} style="overflow-x:auto">{escape(text)}</pre>')


def report_links(address: str, page: bytes) -> Block:
    """The second link needs no server, so it works from whichever folder Jupyter was started."""
    copy = f"data:text/html;base64,{base64.b64encode(page).decode()}"
    links = f'<a href="{quote(address)}">Open the report</a>'
    links += f' or <a href="{copy}" download="report.html">save a copy</a>.'
    return Block(address, f"<p>{links}</p>")


def table(frame: pd.DataFrame, caption: str, digits: int) -> Block:
    cells = frame.astype(object).map(format_value, digits=digits).mask(frame.isna(), "")
    for row, column, width in _interval_points(frame):
        cells.iat[row, column] = format_within(frame.iat[row, column], width, digits)
    index = any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame)))
    if frame.index.nlevels == 1 and frame.index.name:  # on one line with the other names
        cells = cells.rename_axis(index=None, columns=frame.index.name)
    grid = cells.to_html(index=index, border=0)
    title = f"<p><b>{escape(caption)}</b></p>" if caption else ""
    # A wide table scrolls sideways, where wrapping would squeeze its cells.
    style = "overflow-x:auto;white-space:nowrap" if frame.shape[1] > 5 else "overflow-x:auto"
    html = f'<div {AS_TYPED} style="{style}">{title}{grid}</div>'
    return Block(f"{caption}\n{cells.to_string(index=index)}".strip(), html)


def _interval_points(frame: pd.DataFrame) -> Iterator[tuple[int, int, float]]:
    """The row and column of each float that lies in its row's interval, and that one's width."""
    for low, high in ENDS:
        for row, values in enumerate(frame.itertuples(index=False, name=None)):
            named = dict(zip(frame.columns, values, strict=True))
            if isinstance(named.get(low), float) and isinstance(named.get(high), float):
                for column, value in enumerate(values):
                    if isinstance(value, float) and named[low] <= value <= named[high]:
                        yield row, column, named[high] - named[low]


def to_png(figure: Figure, dpi: int) -> bytes:
    """Lay the figure out and draw it in one pass, where `savefig` takes two. This closes it."""
    plt.close(figure)
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = PIL.Image.fromarray(np.asarray(canvas.buffer_rgba()))
    if to_rgba(figure.get_facecolor())[3] == 1 and figure.get_frameon():
        image = image.convert("RGB")  # an idle alpha channel nearly doubles the deck's time
    buffer = io.BytesIO()
    image.save(buffer, "png", dpi=(dpi, dpi))
    return buffer.getvalue()


def to_pdf(figure: Figure, dpi: int) -> bytes:
    """The figure as `to_png` has laid it out, with no date in it."""
    buffer = io.BytesIO()
    with plt.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        figure.savefig(buffer, format="pdf", dpi=dpi, metadata={"CreationDate": None})
    return buffer.getvalue()


def picture(png: bytes, alt: str) -> Image:
    # Where `Image(alt=)` puts it: the IPython of Colab lacks that argument.
    return Image(png, format="png", width=SCREEN_WIDTH, metadata={"alt": alt})


def embedded_picture(png: bytes, alt: str) -> Block:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    style = f"width:{SCREEN_WIDTH}px;max-width:100%"
    return Block(alt, f'<p><img src="{source}" alt="{escape(alt)}" style="{style}"></p>')


def still_picture(png: bytes, alt: str) -> Block:
    """A slider's first picture as ordinary output, which outlives the kernel and its widgets."""
    return Block(alt, f'<div class="{_still_class(alt)}">{embedded_picture(png, alt).html}</div>')


def live_picture(png: bytes, alt: str) -> str:
    """HTML for a slider's widget. For as long as that is drawn, it hides the still picture."""
    hide = f"<style>.{_still_class(alt)} {{ display: none }}</style>"
    return hide + embedded_picture(png, alt).html


def _still_class(alt: str) -> str:
    return f"still-{zlib.crc32(alt.encode()):x}"
