"""A table for a paper. It needs the booktabs package."""

from analysis.wording import Table

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as an argument of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
}


def _text(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))


def as_latex(table: Table) -> str:
    header, *rows = (" & ".join(map(_text, cells)) + r" \\" for cells in [table.header, *table.rows])
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_text(f'{table.title}. {table.note}'.strip())}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
