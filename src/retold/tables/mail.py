"""Mail: one message, or a mailbox of any size."""

import codecs
import email
import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from itertools import starmap
from typing import Any, NamedTuple

from fast_mail_parser import ParseError, parse_email_tree

from retold.runtime.errors import InputError
from retold.runtime.limits import MAX_NESTING, MAX_TEXT_BYTES
from retold.tables.content import decode
from retold.tables.items import File, Item
from retold.tables.kinds import POSTMARK
from retold.tables.pages import html_words

_NEXT_POSTMARK = re.compile(rb"\n(?=From )(%s)" % POSTMARK)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_AFTER_BASE64 = re.compile(r"(?s)\n[A-Za-z0-9+/=]*+(?![\r\n]| *\r?$).*")
# Mail's default, which programs also claim when they do not know.
_ASCII = re.compile(r"(?i)(us-)?ascii")
_MESSAGE_ID = re.compile(r"<\s*([^<>\s]+)\s*>")
_NAME_FIRST = re.compile(r"(?P<name>.*)<(?P<address>[^<>]*)>")
_ADDRESS_FIRST = re.compile(r"(?P<address>[^(]*)\(?(?P<name>.*?)\)?$")
_POSTMARK_TIME = re.compile(r"\w{3} +\d\d? +\d\d?:\d\d.*")
_MAIL_HEADERS = frozenset(["from", "to", "subject", "date", "message-id", "received"])


class _Part(NamedTuple):
    """A MIME part, in the shape that fast_mail_parser gives it."""

    content_type: str
    headers: dict[str, list[str]]
    disposition: str | None
    content: Any
    children: Sequence[_Part]


def _forgiven(part: Message) -> _Part:
    """Python's parser is many times slower, and makes something of anything."""
    inner: Any = part.get_payload() if part.is_multipart() else []
    kind = part.get_content_type()
    if not inner and str(part["content-transfer-encoding"]).lower() == "base64":
        # A mailing list may have put its footer under the code.
        part.set_payload(_AFTER_BASE64.sub("", str(part.get_payload())))
    return _Part(
        kind if inner or not kind.startswith("multipart/") else "text/plain",
        {name: [value.encode(errors="replace").decode()] for name, value in part.raw_items()},
        part.get_content_disposition(),
        part.get_payload(decode=True),
        [_forgiven(child) for child in inner],
    )


def _content_type(part: Any) -> str:
    return next((v[0] for name, v in part.headers.items() if name.lower() == "content-type"), "")


def _body(part: Any, depth: int = 0) -> str:
    kind = part.content_type
    if depth > MAX_NESTING:
        raise InputError(f"Its parts are nested over {MAX_NESTING} levels deep.")
    if kind.startswith(("multipart/", "message/rfc822")):
        if not (children := part.children):
            raise ParseError("its parts are missing")
        if kind != "multipart/alternative":
            return "\n\n".join(filter(None, (_body(child, depth + 1) for child in children)))
        plain_first = sorted(children, key=lambda child: child.content_type != "text/plain")
        return next(filter(None, (_body(child, depth + 1) for child in plain_first)), "")
    if part.disposition == "attachment" or not kind.startswith(("text/plain", "text/html")):
        return ""
    stated = _content_type(part)
    text = decode(part.content or b"", _ASCII.sub("", stated)).replace("\r\n", "\n")
    if kind.startswith("text/html"):
        return html_words(text).strip()
    if "delsp=yes" in stated.lower().replace('"', ""):  # Lines were broken inside words.
        text = text.replace(" \n", "")
    return text.rstrip().lstrip("\n")


def _word(word: str | bytes, charset: str | None) -> str:
    content = word.encode("latin-1") if isinstance(word, str) else word
    return decode(content, f"text/plain; charset={_ASCII.sub('', charset or '')}")


def _readable(name: str, headers: dict[str, str], raw: bytes) -> str:
    """The fast parser garbles raw code pages, and a letter that two encoded words share."""
    value = headers.get(name, "")
    if not value.isascii() or "=?" in value:
        head = raw[: end.start() if (end := _BLANK_LINE.search(raw)) else None]
        pattern = rb"(?im)^%s[ \t]*:(.*(?:\n[ \t].*)*)" % name.encode()
        if found := re.search(pattern, head):
            written = b" ".join(found[1].split())
            with suppress(HeaderParseError):
                value = "".join(starmap(_word, decode_header(written.decode("latin-1"))))
    return " ".join(value.split())


def _sender(written: str) -> tuple[str | None, str | None]:
    """The address and the name. Archives write "a at b.org" to hide it from spammers."""
    found = _NAME_FIRST.match(written) or _ADDRESS_FIRST.match(written)
    address, name = (found["address"].strip(), found["name"].strip(' "')) if found else ("", "")
    if address.count(" ") == 2 and "@" not in address:
        address = address.replace(" at ", "@")
    return (address.lower() if "@" in address else address or name) or None, name or None


def _parse(raw: bytes) -> tuple[Any, str, str | None]:
    with suppress(ParseError):
        root = parse_email_tree(raw, mode="lazy")
        return root, _body(root), None
    mended = _forgiven(email.message_from_bytes(raw))
    return mended, _body(mended), "Its MIME structure or encoding is damaged."


def _made_id(raw: bytes) -> str:
    return hashlib.sha256(raw.replace(b"\r", b"").strip()).hexdigest()[:20]


def _message(raw: bytes, name: str, postmark: bytes = b"") -> Item:
    try:
        root, text, fault = _parse(raw)
    except (InputError, RecursionError) as error:
        cause = str(error) if isinstance(error, InputError) else "Its parts are nested too deep."
        return Item(_made_id(raw), subject="", file=name, fault=cause)
    headers = {name.lower(): values[0] for name, values in root.headers.items()}
    if _MAIL_HEADERS.isdisjoint(headers):
        fault = "It has no mail headers."
    if text == "\ufffd":  # As in a browser, this is all that comes of ISO-2022-KR and HZ.
        text, fault = "", "Its character set is not one that retold reads."
    own = headers.get("message-id", "")
    answered = _MESSAGE_ID.findall(f"{headers.get('in-reply-to')} {headers.get('references')}")
    stamp = _POSTMARK_TIME.search(postmark.decode("latin-1"))
    address, author = _sender(_readable("from", headers, raw))
    return Item(
        found[1] if (found := _MESSAGE_ID.search(own)) else own.strip("<> ") or _made_id(raw),
        text or None,
        time=headers.get("date") or None,
        received=headers.get("received", "").rpartition(";")[2] or (stamp and stamp[0]),
        source=address,
        subject=_readable("subject", headers, raw),
        author=author,
        to=_readable("to", headers, raw) or None,
        links=list(dict.fromkeys(answered)),
        file=name,
        fault=fault,
    )


def _split(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Each postmark, and the message that follows it."""
    postmark = rest = b""
    ends_in_cr = None
    for block in blocks:
        if ends_in_cr is None:  # As on the classic Mac.
            ends_in_cr = b"\r" in block and b"\n" not in block
        if ends_in_cr:
            block = block.replace(b"\r", b"\n")
        rest = (rest + block) if rest or postmark else b"\n" + block.removeprefix(codecs.BOM_UTF8)
        start = 0
        for found in _NEXT_POSTMARK.finditer(rest):
            yield postmark, rest[start : found.start() + 1]
            postmark, start = found[1], found.end()
        if len(rest := rest[start:]) > MAX_TEXT_BYTES:
            raise InputError(f"A message in it is over {MAX_TEXT_BYTES // 10**6} MB. Remove it.")
    yield postmark, rest


def read_mail(file: File) -> Iterator[Item]:
    """A file of one message may start with a postmark too."""
    if file.kind == "message":
        raw = file.read().removeprefix(codecs.BOM_UTF8).lstrip()
        if not re.match(POSTMARK, raw):
            yield _message(raw if b"\n" in raw else raw.replace(b"\r", b"\n"), file.name)
            return
        file = file._replace(piped=raw)
    for postmark, raw in _split(file.blocks()):
        if postmark or raw.strip():
            yield _message(raw.lstrip().replace(b"\n>From ", b"\nFrom "), file.name, postmark)
