"""A table that was pasted from a chat or a Markdown page."""

import re

from retold.runtime.progress import note

_FENCE = rb"[ \t]*(?:```+|~~~+)"
# A fence after a quotation mark or a brace may be inside a cell.
_REMARKS = rb"(?:[^\"{`~\r\n]*+(?:\r\n?|\n)){0,8}?"
_OPENING = re.compile(rb"(%s)%s[\w ]*+(?:\r\n?|\n)" % (_REMARKS, _FENCE))
_CLOSING = re.compile(rb"(?<=[\r\n])%s[ \t]*+((?:[\r\n][^\"]*+)?)\Z" % _FENCE)
_TAIL_BYTES = 1000
_RULED = re.compile(rb"(\s*\|.*\n)\|(?: *:?-+:? *\|)+\r?\n")
_BAR = re.compile(rb" *(?<!\\)\| *")


def without_fence(content: bytes, *, remarks: bool = True) -> bytes:
    """In a list, any line may be a text, so there the fence must have no remarks round it."""
    if (opening := _OPENING.match(content)) is None:
        return content
    closing = _CLOSING.search(content, max(opening.end(), len(content) - _TAIL_BYTES))
    if closing is None:
        return content
    if outside := b" ".join((opening[1] + closing[1]).split()):
        if not remarks:
            return content
        skipped = outside.decode(errors="replace")[:100]
        note(f"Skipped what stands outside the code fence: {skipped!r}.")
    return content[opening.end() : closing.start()]


def _as_csv(row: bytes) -> bytes:
    cells = _BAR.split(row.strip().removeprefix(b"|").lstrip().replace(b'"', b'""'))
    return b",".join(b'"%s"' % cell.replace(b"\\|", b"|") for cell in cells)


def without_markdown(content: bytes, *, remarks: bool = True) -> bytes:
    """Without a fence, and with a table of bars as CSV."""
    content = without_fence(content, remarks=remarks)
    if (ruled := _RULED.match(content)) is None:
        return content
    return b"\n".join(map(_as_csv, [ruled[1], *content[ruled.end() :].splitlines()]))
