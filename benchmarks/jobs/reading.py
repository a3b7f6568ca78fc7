"""From a mailbox or a crawl archive to texts, beside the usual loops.

Both files are made from a table of documents, so the right texts are known. Given a folder of
saved pages, the archive holds those, and quality is agreement with trafilatura.
"""

import email.policy
import gzip
import html
import mailbox
import tempfile
from email.header import decode_header, make_header
from email.message import EmailMessage
from email.utils import parseaddr, parsedate_to_datetime
from pathlib import Path
from statistics import mean

from benchmarks.harness import Contender, Trial
from retold.tables.documents import read_documents

MESSAGES, PAGES = 10_000, 300
MENU = "".join(f'<li><a href="/topic/{n}">Topic {n}</a></li>' for n in range(100))


def as_page(text):
    story = "".join(f"<p>{html.escape(part)}</p>" for part in text.split("\n\n"))
    return (
        f"<html><head><title>News</title></head><body><nav><ul>{MENU}</ul></nav>"
        f"<div>{story}</div><footer>All rights reserved. <ul>{MENU}</ul></footer></body></html>"
    ).encode()


def write_mailbox(path, texts):
    """A third has an HTML twin, a fifth an encoded subject, and one in twenty an attachment."""
    with path.open("wb") as file:
        for number, text in enumerate(texts):
            message = EmailMessage()
            message["From"] = f"Writer {number % 99} <w{number % 99}@example.org>"
            message["Subject"] = f"{'Café' if number % 5 == 0 else 'News'} {number}"
            message["Date"] = f"Thu, 14 Mar 2024 16:{number // 60 % 60:02}:{number % 60:02} -0500"
            message["Message-ID"] = f"<{number}@example.org>"
            message["References"] = f"<{number // 2}@example.org>"
            message.set_content(text)
            if number % 3 == 0:
                message.add_alternative(f"<p>{html.escape(text)}</p>", subtype="html")
            if number % 20 == 0:
                message.add_attachment(bytes(50_000), "image", "png", filename="a.png")
            escaped = bytes(message).replace(b"\nFrom ", b"\n>From ")
            file.write(b"From w@example.org Thu Mar 14 21:30:05 2024\n%s\n" % escaped)


def write_archive(path, pages):
    with path.open("wb") as file:
        for number, page in enumerate(pages):
            block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n" + page
            head = (
                f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:{number}>\r\n"
                f"WARC-Date: 2024-03-14T21:30:05Z\r\nWARC-Target-URI: http://a.example/{number}\r\n"
                f"Content-Type: application/http\r\nContent-Length: {len(block)}\r\n\r\n"
            )
            file.write(gzip.compress(head.encode() + block + b"\r\n\r\n", 6))


def by_retold(path):
    return read_documents(path).table["text"]


def by_mailbox(path):
    """The quick way to use the standard library: its old classes, which parse no header."""
    rows = []
    for message in mailbox.mbox(path):
        part = next(part for part in message.walk() if part.get_content_type() == "text/plain")
        text = part.get_payload(decode=True).decode(part.get_content_charset("ascii"), "replace")
        subject = str(make_header(decode_header(message["subject"])))
        time, sender = parsedate_to_datetime(message["date"]), parseaddr(message["from"])
        rows.append((text, subject, time, sender, message["message-id"], message["references"]))
    return [row[0] for row in rows]


def by_mailbox_policy(path):
    def parse(file):
        return email.message_from_binary_file(file, policy=email.policy.default)

    fields = "subject", "date", "from", "message-id", "references"
    rows = [
        (message.get_body(["plain"]).get_content(), *(message[field] for field in fields))
        for message in mailbox.mbox(path, parse)
    ]
    return [row[0] for row in rows]


def by_trafilatura(path):
    import trafilatura
    from warcio.archiveiterator import ArchiveIterator

    with path.open("rb") as file:
        found = [
            trafilatura.bare_extraction(
                record.content_stream().read(),
                fast=True,
                include_comments=False,
                with_metadata=True,
            )
            for record in ArchiveIterator(file)
        ]
    return [page and page.text for page in found]


def overlap(found, true):
    """F1 over the distinct words."""
    found, true = set((found or "").split()), set((true or "").split())
    return 2 * len(found & true) / max(len(found) + len(true), 1)


def contenders(path: Path) -> list[Contender]:
    def contender(group, name, read):
        def prepare(threads):
            scratch = tempfile.TemporaryDirectory()
            file = Path(scratch.name, "a.mbox" if group == "mailbox" else "a.warc.gz")
            if path.is_dir():
                pages = [page.read_bytes() for page in sorted(path.glob("*.html"))]
                write_archive(file, pages * max(1, PAGES // len(pages)))
                true = None
            elif group == "mailbox":
                true = read_documents(path).texts.drop_nulls().head(MESSAGES).to_list()
                write_mailbox(file, true)
            else:
                true = read_documents(path).texts.drop_nulls().head(PAGES).to_list()
                write_archive(file, map(as_page, true))

            def quality(found):
                pairs = zip(found, true or by_trafilatura(file), strict=True)
                score, size = mean(overlap(*pair) for pair in pairs), file.stat().st_size
                scratch.cleanup()
                return f"word F1 {score:.3f} on {len(found):,} texts, {size / 2**20:.1f} MB"

            return Trial(lambda: read(file), quality)

        return Contender(group, name, prepare)

    mail = [
        contender("mailbox", "retold", by_retold),
        contender("mailbox", "mailbox", by_mailbox),
        contender("mailbox", "mailbox, email.policy.default", by_mailbox_policy),
    ]
    crawl = [
        contender("archive", "retold", by_retold),
        contender("archive", "warcio, trafilatura", by_trafilatura),
    ]
    return crawl if path.is_dir() else mail + crawl
