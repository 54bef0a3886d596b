"""A report as HTML: its sentences, its tables and its picture."""

import re
from base64 import b64encode
from collections.abc import Sequence
from html import escape

#: The most rows of a table that are shown.
ROWS = 100


def report(text: str, svg: str | None) -> str:
    """In the `text` of a report, blank lines set off the tables."""
    parts = [_block(block.splitlines()) for block in text.strip("\n").split("\n\n")]
    if svg:
        source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
        parts.append(f'<img alt="The plot of the result" style="max-width:100%" src="{source}">')
    return "\n".join(parts)


def table(rows: Sequence[Sequence[object]], more: int) -> str:
    """The first of `rows` is the header, and `more` have been left out."""
    lines = [
        "".join(f'<{tag} style="white-space:pre">{_text(str(cell))}</{tag}>' for cell in row)
        for row, tag in zip(rows, ["th"] + ["td"] * len(rows), strict=False)
    ]
    note = f"<p>{more} more rows are in <code>to_pandas()</code>.</p>" if more > 0 else ""
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{note}"


def _block(lines: list[str]) -> str:
    if "  " not in lines[0]:
        return f"<p>{'<br>'.join(map(_text, lines))}</p>"
    # Two spaces in every line divide the columns.
    shown = lines[: 1 + ROWS]
    filled = "".join(
        "x" if any(line[at : at + 1].strip() for line in shown) else " "
        for at in range(max(map(len, shown)))
    )
    columns = [slice(*match.span()) for match in re.finditer("x( ?x)*", filled)]
    rows = [[line.ljust(len(filled))[column] for column in columns] for line in shown]
    return table(rows, len(lines) - len(shown))


def _text(text: str) -> str:
    # A notebook would take what stands between dollars for a formula.
    return escape(text).replace("$", "<span>$</span>")
