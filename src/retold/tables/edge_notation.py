"""What edge lists have beyond a table's cells: comments, arrows and networkx's attributes."""

import re

_NUMBERED_EDGE = re.compile(rb"^[ \t]*\d+[ \t,;]+\d+\b", re.MULTILINE)
_ARROW = re.compile(rb" *(?:--?>|\xe2\x86\x92) *")
_ONLY_ARROW = re.compile(rb"\s*[^\n,;\t]+?%s[^\n,;\t]+(?:\n|\Z)" % _ARROW.pattern)
_WITH_ATTRIBUTES = re.compile(rb"\s*\S+ \S+ \{(?:'.*)?\}(?:\n|\Z)")
_ATTRIBUTES = re.compile(rb"(?m) \{(?:.*?'weight': (?:np\.\w+\()?([^,})]+))?.*\}$")


def _without_comments(content: bytes) -> bytes:
    """Lines that start with # or %. Where nodes are names, #tag is a node, and "# tag" is not."""
    if b"#" not in content and b"%" not in content:
        return content
    mark = rb"[#%]" if _NUMBERED_EDGE.search(content, 0, 2**14) else rb"[#%]+(?![\w\x80-\xff])"
    return re.sub(rb"\n" + mark + rb".*", b"", b"\n" + content)[1:]


def plain_edges(content: bytes) -> bytes:
    content = _without_comments(content)
    if _ONLY_ARROW.match(content, 0, 2**10):
        return _ARROW.sub(b"\t", content)
    if not _WITH_ATTRIBUTES.match(content):
        return content
    usual = b" 1" * (b"'weight': " in content)
    return _ATTRIBUTES.sub(lambda found: b" " + found[1] if found[1] else usual, content)
