"""A row at the wrong depth, and tabs among spaces."""

from collections.abc import Iterator

from regraft.asg.surgery.indentation import leading
from regraft.reflect.propose.structural.syntax_fixes.broken_file import REACH, BrokenFile, Mend


def indents(file: BrokenFile) -> Iterator[Mend]:
    """Move the row, or the one above it, to a depth that the rows round it have: alone, or with those that follow."""
    if "tab" in file.complaint.message or any(
        leading(text).strip(file.unit) for text in file.rows[max(0, file.row - 1) : file.row + 1]
    ):
        yield from _retabbed(file)
    above = file.code_rows(file.row - 1, -1, 1)
    for row in [file.row, *above]:
        for margin in _margins(file, row):
            own = leading(file.rows[row])
            block = _block(file, row)
            for rows in dict.fromkeys([block[:1], block]):
                yield file.changed(
                    {at: margin + file.rows[at].removeprefix(own) for at in rows}, "mend the indentation"
                )


def _margins(file: BrokenFile, row: int) -> list[str]:
    above = file.code_rows(row - 1, -1, REACH)
    if not above:
        return [""]
    below = [leading(file.rows[at]) for at in file.code_rows(row + 1, 1, 1)]
    margin, own = leading(file.rows[above[0]]), leading(file.rows[row])
    if file.rows[above[0]][: file.end(above[0])].endswith(":"):
        return [one for one in [*below, margin + file.unit] if len(one) > len(margin)]
    around = dict.fromkeys([*(leading(file.rows[at]) for at in above), *below, ""])
    return sorted((one for one in around if one != own), key=lambda one: abs(len(one) - len(own)))[:4]


def _block(file: BrokenFile, row: int) -> tuple[int, ...]:
    """The row and those that follow at its depth or deeper, up to a blank line at the margin."""
    own, rows = leading(file.rows[row]), [row]
    for at in file.code_rows(row + 1, 1, REACH * 4):
        if not file.rows[at].startswith(own) or (not own and not leading(file.rows[at]) and at > rows[-1] + 1):
            break
        rows.append(at)
    return tuple(rows)


def _retabbed(file: BrokenFile) -> Iterator[Mend]:
    for width in (4, 8, 2):
        odd, even = (" " * width, "\t") if file.unit == "\t" else ("\t", " " * width)
        rows = {
            at: leading(text).replace(odd, even) + text.lstrip(" \t")
            for at, text in enumerate(file.rows)
            if odd in leading(text)
        }
        near = {at: text for at, text in rows.items() if abs(at - file.row) <= 1}
        yield from (file.changed(some, "use one kind of indentation") for some in (near, rows) if some)
