import polars as pl
import pytest
from rich.console import Console

from retold.cli.output import as_table

TEXT = "the harbour bridge will stay closed until the engineers finish their survey"
SPANS = {"a": "story-17", "a_start": 104_211, "a_end": 104_287, "b": "story-9", "b_start": 10}
ROW = SPANS | {"score": 0.9173, "a_text": TEXT, "b_text": TEXT}


def shown(width):
    screen = Console(width=width)
    with screen.capture() as capture:
        screen.print(as_table(pl.DataFrame([ROW]), "Passages"))
    return capture.get()


@pytest.mark.parametrize("width", range(30, 200, 7))
def test_no_number_name_or_word_is_broken_at_any_width(width):
    screen = shown(width)
    expected = {"Passages", *ROW, *" ".join(map(str, ROW.values())).split()}
    assert expected <= set(screen.replace(":", "").split())
    assert max(map(len, screen.splitlines())) <= width


def test_only_a_wide_screen_gets_columns():
    assert "a_start: 104211" in shown(80)
    assert list(ROW) in [line.split() for line in shown(160).splitlines()]
