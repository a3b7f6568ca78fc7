"""The commands that store something, each with a way to tell that nothing was lost."""

import json
import shutil

import polars as pl

import retold
from retold.bursts import chunks
from retold.evaluation.planted import plant_news
from tests.bursts.streams import posts
from tests.drift import graphs
from tests.study.posts import TABLES


def read_small_chunks():
    chunks.CHUNK = 8000


def whole_lines(out):
    return [json.loads(line) for line in out.split("\n")[:-1]]


def tables_of(path):
    study = retold.Study.open(path)
    return {table: study.read(table).rows() for table in TABLES}


class Job:
    """`reset` puts back what was stored before the command. `check` follows a run of it."""

    prepare = ()

    def __init__(self, root):
        self.folder, self._start = root / "work", root / "start"
        self.folder.mkdir()
        self.store()
        shutil.copytree(self.folder, self._start)

    def reset(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self._start, self.folder)

    def litter(self):
        drafts = self.folder.glob("**/.retold-*/**/*")
        return [file for file in drafts if file.is_file() and file.stat().st_size]


class Trace(Job):
    arguments = ("trace", "new.parquet", "-o", "study")

    def store(self):
        documents = plant_news(120).documents
        documents[100:].write_parquet(self.folder / "new.parquet")
        self.study = self.folder / "study"
        retold.trace(documents[:100], self.study)
        self.make_room()
        self.before, self.after = self.stored(), None

    def make_room(self):
        pass

    def stored(self):
        return tables_of(self.study) if (self.study / "study.json").exists() else None

    def rerun(self):
        retold.trace(self.folder / "new.parquet", self.study)

    def check(self, done):
        left = self.stored()
        self.rerun()
        self.after = self.after or self.stored()
        assert self.stored() == self.after != self.before
        assert left == self.after or (done.status != 0 and left == self.before)
        for table in TABLES:  # As other tools read it.
            assert pl.read_parquet(self.study / table / "*.parquet").rows() == self.after[table]


class TraceAnew(Trace):
    def make_room(self):
        shutil.rmtree(self.study)


class TraceIntoEmptyFolder(Trace):
    def make_room(self):
        shutil.rmtree(self.study)
        self.study.mkdir()


class Add(Trace):
    arguments = ("add", "study", "new.parquet")

    def rerun(self):
        retold.add(self.study, self.folder / "new.parquet")


class Watch(Job):
    arguments = ("watch", "days", "--state", "state")

    def store(self):
        series = graphs.series(8)
        series[6] = graphs.broken(series[6])
        self.days, self.state = self.folder / "days", self.folder / "state"
        retold.watch(graphs.write(series[:6], self.days), state=self.state)
        self.log = retold.watch(graphs.write(series[6:], self.days, 6)).log

    def check(self, done):
        rerun = retold.watch(self.days, state=self.state)
        assert rerun.log.equals(self.log)
        told = whole_lines(done.out) + rerun.table.to_dicts()
        verdicts = {row["snapshot"]: row["alarm"] for row in told}
        assert verdicts == {"day6.csv": True, "day7.csv": False}


class Trends(Job):
    arguments = ("trends", "posts.jsonl", "--state", "state", "--top", "3")
    prepare = (read_small_chunks,)

    def store(self):
        stream, self.file = posts(6, 60), self.folder / "posts.jsonl"
        stream[:90].write_ndjson(self.file)
        self.earlier = self.resume()
        stream.write_ndjson(self.file)
        self.expected = self.counts(retold.trends(self.file, top=3))

    def resume(self):
        return retold.trends(self.file, state=self.folder / "state", top=3)

    def counts(self, rows):
        return {
            (row["window"], row["term"], row["count"]) for row in whole_lines(rows.write_ndjson())
        }

    def check(self, done):
        told = {(row["window"], row["term"], row["count"]) for row in whole_lines(done.out)}
        told |= self.counts(self.earlier.filter("closed")) | self.counts(self.resume())
        assert told == self.expected
