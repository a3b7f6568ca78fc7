import gzip
import io
import mailbox
import random
import sys
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest

import retold
from retold.tables import mail
from retold.tables.documents import Columns, read_documents
from retold.tables.read import read_table

POSTMARK = b"From a@b.org Thu Mar 14 21:30:05 2024\n"
RUSSIAN = "Мост закрыт до конца недели"


def compose(number, text="Hello", subject="News", **headers):
    message = EmailMessage()
    message["From"] = "Zoë Ash <Zoe@Example.org>"
    message["Subject"] = subject
    message["Date"] = "Thu, 14 Mar 2024 16:30:05 -0500"
    message["Message-ID"] = f"<{number}@example.org>"
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    return message


def mbox(*messages):
    return b"".join(POSTMARK + bytes(message) + b"\n" for message in messages)


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.eml"):
        (tmp_path / name).write_bytes(content)
        return read_table(tmp_path / name)

    return read


def test_the_fields_of_a_reply(read):
    reply = compose(3, "Café", "Re: 東京", In_Reply_To="<2@x>", References="<1@x> <2@x>", To="b@x")
    assert read(bytes(reply)).to_dicts() == [
        {
            "id": "3@example.org",
            "text": "Café",
            "time": datetime(2024, 3, 14, 21, 30, 5, tzinfo=UTC),
            "source": "zoe@example.org",
            "subject": "Re: 東京",
            "author": "Zoë Ash",
            "to": "b@x",
            "links": ["2@x", "1@x"],
            "file": "a.eml",
            "time_precision": "second",
        }
    ]


@pytest.mark.parametrize("kind", [mailbox.mbox, mailbox.Maildir])
def test_reads_what_the_standard_library_writes(tmp_path, kind):
    chance, box, expected = random.Random(0), kind(tmp_path / "box"), {}
    scraps = ["From here", "\nFrom ", "\n\n", "é", "東京", " = ", "x" * 90, "<b>", "\nSubject: "]
    for number in range(100):
        text = "a" + "".join(chance.choices(scraps, k=6)) + "z"
        subject = " ".join(text.split())
        message = compose(number, subject=subject)
        charset, transfer = chance.choice(["utf-8", "gb18030"]), chance.choice(["base64", "8bit"])
        message.set_content(text, charset=charset, cte=transfer)
        if number % 2:
            message.add_alternative("<p>other</p>", subtype="html")
        if number % 3:
            message.add_attachment("attached", filename="a.txt")
        box.add(message)
        expected[f"{number}@example.org"] = text
    box.close()
    assert dict(read_table(tmp_path / "box").select("id", "text").rows()) == expected


@pytest.mark.parametrize("size", [3, 50, 1000])
def test_blocks_may_end_anywhere(size):
    content = mbox(*(compose(n, "From 9:00 on\n\nFrom me\nto you") for n in range(5)))
    blocks = [content[at : at + size] for at in range(0, len(content), size)]
    assert list(mail._split(blocks)) == list(mail._split([content]))
    assert sum(1 for postmark, _ in mail._split(blocks) if postmark) == 5


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.mbox", lambda content: content.replace(b"\n", b"\r\n")),
        ("a.mbox", lambda content: b"\xef\xbb\xbf\n" + content),
        ("a.mbox", lambda content: content.removeprefix(POSTMARK)),
        ("a.mbox", lambda content: content.replace(POSTMARK, b"From \r\n")),
        ("a.mbox", lambda content: content.replace(b"a@b.org", b"-")),
        ("a.mbox", lambda content: content.replace(b":05 2024", b":05 +0000 2024")),
        ("a.mbox", lambda content: content.replace(b"\n", b"\r")),
        ("Inbox", bytes),
        ("a.eml", bytes),
        ("2024-March.txt.gz", gzip.compress),
    ],
)
def test_a_mailbox_as_programs_save_it(read, name, save):
    table = read(save(mbox(compose(1, "one\ntwo"), compose(2, "three"))), name)
    assert table["text"].to_list() == ["one\ntwo", "three"]


def test_a_mailbox_on_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(mbox(compose(1), compose(2)))))
    assert read_table("-")["text"].to_list() == ["Hello", "Hello"]


@pytest.mark.parametrize(
    ("header", "subject"),
    [
        (b"Subject: =?utf-8?q?caf=C3?=\n =?utf-8?q?=A9?= time", "café time"),
        (b"SUBJECT: Re:=?iso-8859-1?Q?d=E9j=E0 vu?=", "Re:déjà vu"),
        (b"Subject: =?nonsense?q?plain?=", "plain"),
        (f"Subject: {RUSSIAN}".encode(), RUSSIAN),
        (f"Subject: {RUSSIAN}".encode("cp1251"), RUSSIAN),
        ("Subject: Да\nContent-Type: text/plain; charset=koi8-r".encode("koi8-r"), "Да"),
        ("Subject: voilà =?utf-8?q?caf=C3=A9?=".encode(), "voilà café"),
    ],
)
def test_subjects(read, header, subject):
    assert read(header + b"\n\nbody")["subject"].item() == subject


@pytest.mark.parametrize(
    ("header", "body", "text"),
    [
        ("X: y", RUSSIAN.encode(), RUSSIAN),
        ("Content-Type: text/plain; charset=us-ascii", RUSSIAN.encode(), RUSSIAN),
        ("Content-Type: text/plain; charset=unknown-8bit", RUSSIAN.encode("koi8-r"), RUSSIAN),
        ("Content-Type: text/plain; charset=shift_jis", "①髙".encode("cp932"), "①髙"),
        ("Content-Type: text/plain; format=flowed; delsp=yes", b"long \nword", "longword"),
        ("Content-Type: text/html", b"<style>p{}</style>Ch<b>ea</b>p<br>&pound;5", "Cheap\n£5"),
        ("Content-Type: message/rfc822", b"Subject: inner\n\nforwarded", "forwarded"),
        ("Content-Transfer-Encoding: base64", b"aGVsbG8=\n-- \nA list's footer!", "hello"),
        ("Content-Type: multipart/mixed; boundary=x", b"no parts", "no parts"),
    ],
)
def test_bodies(read, header, body, text):
    assert read(f"Subject: a\n{header}\n\n".encode() + body)["text"].item() == text


@pytest.mark.parametrize(
    ("written", "sender"),
    [
        ("al at b.org (Al B)", ("al@b.org", "Al B")),
        ('"B, Al (work)" <Al@b.org>', ("al@b.org", "B, Al (work)")),
        ("al@b.org", ("al@b.org", None)),
        ("Mail System <>", ("Mail System", "Mail System")),
    ],
)
def test_senders(written, sender):
    assert mail._sender(written) == sender


@pytest.mark.parametrize("date", ["", "soon", "01/02/2024 10:00", "1 Jan 1970 00:00 +0000"])
def test_the_time_of_delivery_stands_in_for_a_bad_date(read, date):
    message = f"Subject: a\nDate: {date}\n\nbody".encode()
    delivered = b"Received: by x; Fri, 15 Mar 2024 01:00:00 +0100\n" + message
    times = read(mbox(message, delivered), "a.mbox")["time"].dt.strftime("%d %H:%M")
    assert times.to_list() == ["14 21:30", "15 00:00"]


def test_odd_messages_keep_their_rows_and_are_reported(read, caplog):
    nested = b"Subject: a\n" + b"Content-Type: message/rfc822\n\n" * 2000
    odd = [compose(1), compose(1, "Again"), b"Subject: no id\n\nx", b"\0\xff\xfe", b"", nested]
    table = read(mbox(*odd, compose(2)), "a.mbox")
    assert table["id"].n_unique() == 7
    assert table["id"].gather([0, 1, 6]).to_list() == [
        f"{n}@example.org{end}" for n, end in ((1, ""), (1, "#2"), (2, ""))
    ]
    assert table["fault"].is_not_null().arg_true().to_list() == [3, 4, 5]
    assert "3 of 7 documents could not be read in full" in caplog.text


def test_a_message_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(mail, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(retold.InputError, match="A message in it is over"):
        read(mbox(compose(1, "word\n" * 1000)), "a.mbox")


def test_commands_take_a_mailbox(tmp_path):
    path = tmp_path / "Inbox"
    path.write_bytes(
        mbox(compose(1, "a", "Win"), compose(2, "b", "Win", References="<1@example.org>"))
    )
    assert read_documents(path, Columns(text="subject")).texts.to_list() == ["Win", "Win"]
    assert retold.rank(path)["node"].to_list() == ["1@example.org", "2@example.org"]


def test_real_mail(shared_data):
    table = read_table(shared_data / "formats/eml")
    subjects = dict(table.select("file", "subject").rows())
    assert subjects["japanese_iso_2022.eml"] == "まみむめも"
    assert (table["text"].count(), table["time"].dt.year().max()) == (9, 2014)
    assert read_table(shared_data / "formats/mbox")["links"].list.len().sum() == 3


def test_a_character_set_that_is_not_read_is_a_fault(read):
    head = b"Subject: Hi\nContent-Type: text/plain; charset=ISO-2022-KR\n\n"
    assert "character set" in read(head + "안녕".encode("iso2022_kr"))["fault"][0]
