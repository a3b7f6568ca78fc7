"""From a mailbox, a crawl archive, a folder or a table to texts, beside the usual ways.

Each is made from a table of documents, so the right texts are known. Given a folder of saved
pages, the archive holds those, and quality is agreement with trafilatura.
"""

import gzip
import html
import mailbox
import tempfile
from email.header import decode_header, make_header
from email.message import EmailMessage
from email.utils import parseaddr, parsedate_to_datetime
from pathlib import Path
from statistics import mean

import polars as pl

from benchmarks.harness import Contender, Trial
from retold.tables.documents import read_documents
from retold.tables.write import write_table

TEXTS, PAGES = 10_000, 300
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


def write_folder(path, texts):
    path.mkdir()
    for number, text in enumerate(texts):
        (path / f"{number:06}.txt").write_text(text)


def write_rows(path, texts):
    cells = pl.Series("text", texts).str.head(16_000)  # What a worksheet's cell surely holds.
    write_table(cells.to_frame().with_row_index("id"), path)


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


def by_pathlib(path):
    return [file.read_text() for file in sorted(path.rglob("*.txt"))]


def by_pandas(path):
    import pandas as pd

    read = {".csv": pd.read_csv, ".json": pd.read_json, ".xlsx": pd.read_excel}[path.suffix]
    return read(path)["text"].fillna("")


def overlap(found, true):
    """F1 over the distinct words."""
    found, true = set((found or "").split()), set((true or "").split())
    return 2 * len(found & true) / max(len(found) + len(true), 1)


# For each group: the name of its file, what writes it, and the peers.
GROUPS = {
    "mailbox": ("a.mbox", write_mailbox, {"mailbox": by_mailbox}),
    "archive": (
        "a.warc.gz",
        lambda path, texts: write_archive(path, map(as_page, texts)),
        {"warcio, trafilatura": by_trafilatura},
    ),
    "folder": ("a", write_folder, {"pathlib, UTF-8 only": by_pathlib}),
    "workbook": ("a.xlsx", write_rows, {"pandas": by_pandas}),
    "CSV": ("a.csv", write_rows, {"pandas": by_pandas}),
    "JSON array": ("a.json", write_rows, {"pandas": by_pandas}),
}


def contenders(path: Path) -> list[Contender]:
    def contender(group, name, read):
        def prepare(threads):
            scratch = tempfile.TemporaryDirectory()
            file_name, write, _ = GROUPS[group]
            file = Path(scratch.name, file_name)
            if path.is_dir():
                pages = [page.read_bytes() for page in sorted(path.glob("*.html"))]
                write_archive(file, pages * max(1, PAGES // len(pages)))
                true = None
            else:
                count = PAGES if group == "archive" else TEXTS
                true = read_documents(path).texts.drop_nulls().head(count).to_list()
                write(file, true)

            def quality(found):
                pairs = zip(found, true or by_trafilatura(file), strict=True)
                score = mean(overlap(*pair) for pair in pairs)
                scratch.cleanup()
                return f"word F1 {score:.3f} on {len(found):,} texts"

            return Trial(lambda: read(file), quality)

        return Contender(group, name, prepare)

    return [
        contender(group, name, read)
        for group, (_, _, peers) in GROUPS.items()
        if group == "archive" or not path.is_dir()
        for name, read in ({"retold": by_retold} | peers).items()
    ]
