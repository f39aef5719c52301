import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zenv import ZenvError
from zenv.support.checking import check_int
from zenv.support.documents import parse_json, parse_yaml, read_yaml, to_yaml
from zenv.support.reading import MAX_TEXT_BYTES
from zenv.support.writing import atomic, write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_read_alike_however_they_were_saved(encoding, newline, tmp_path):
    (tmp_path / "é x.yaml").write_text("name: Zoë\nrate: 3e-4\n", encoding, newline=newline)
    assert read_yaml(tmp_path / "é x.yaml") == {"name": "Zoë", "rate": 0.0003}


def test_numbers_read_as_people_mean_them():
    numbers = parse_yaml("[1e6, 1_000_000, 010, -.5, 1:30, 2027-01-31, 1.2.3]", "x")
    assert numbers == [1e6, 1_000_000, 10, -0.5, "1:30", "2027-01-31", "1.2.3"]


@given(st.text() | st.sampled_from(["1e6", "010", "no", "1_0", "3e-4"]))
def test_text_comes_back_as_text(text):
    assert parse_yaml(to_yaml({"key": text}), "x") == {"key": text}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_yaml, "a: 1\na: 2", "'a' appears twice"),
        (parse_yaml, "a: 1\n b: [", "line 2"),
        (parse_yaml, "a:\n\tb: 1", "line 2: indent with spaces"),
        (parse_yaml, "a:\xa01\nb: 2", "line 1: replace the no-break space"),
        (parse_yaml, "a: 1e999", "not a finite number"),
        (parse_yaml, "[" * 100_000, "nested more than 32"),
        (parse_yaml, BOMB, "more than 20,000 values"),
        (parse_yaml, "&a [*a]", "alias"),
        (parse_yaml, "!!python/name:os.getcwd", "tag .* is not accepted"),
        (parse_json, '{"a": 1, "a": 2}', "'a' appears twice"),
        (parse_json, '{"a": NaN}', "not a finite number"),
        (parse_json, "[" * 100_000, "nested more than 32"),
        (parse_json, "[" * 40 + "]" * 40, "nested more than 32"),
        (parse_json, '{\n"a": }', "line 2"),
    ],
    ids=lambda value: str(getattr(value, "__name__", value))[:20],
)
def test_a_bad_document_is_refused_with_its_file_and_cause(parse, text, message):
    with pytest.raises(ZenvError, match=f"my.file.*{message}"):
        parse(text, "my.file")


@settings(max_examples=500)
@given(st.text("ab1e.-_:,[]{}&*!<?|>%#'\"\\ \n\t\x01") | st.text())
@pytest.mark.parametrize("parse", [parse_yaml, parse_json])
def test_any_text_parses_or_gives_our_own_error(parse, text):
    try:
        parse(text, "source")
    except ZenvError as error:
        assert str(error).startswith("source")  # noqa: PT017


def test_a_whole_number_too_long_for_a_float_is_not_rounded():
    assert check_int("seed", 1e15, 0, 2**64) == 10**15
    with pytest.raises(ZenvError, match="lost digits"):
        check_int("seed", float(2**62 + 1), 0, 2**64)


def test_files_that_are_not_small_texts_are_refused(tmp_path):
    (tmp_path / "huge").write_bytes(b"#" * (MAX_TEXT_BYTES + 1))
    (tmp_path / "latin").write_bytes("a: 1\nb: é".encode("latin-1"))
    getattr(os, "mkfifo", os.mkdir)(tmp_path / "pipe")  # Windows has no such pipes
    causes = {
        "huge": "limit",
        "latin": "line 2: not UTF-8",
        "pipe": "not a file",
        "no": "No such|not found",
    }
    for name, cause in causes.items():
        with pytest.raises(ZenvError, match=cause):
            read_yaml(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write(tmp_path / "kept", "old")
    with pytest.raises(ZenvError, match="No space"), atomic(tmp_path / "kept") as draft:  # noqa: PT012
        draft.write_text("half of the new")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept", "old")]


def test_the_standard_tags_are_read():
    text = "!!map {a: !!float 1e5, b: !!int '7', c: !!str 5, d: !!seq [!!bool yes, !!null '']}"
    assert parse_yaml(text, "x") == {"a": 100_000, "b": 7, "c": "5", "d": [True, None]}


@pytest.mark.parametrize(
    "text", ["!!float .inf", "!!float [1]", "!!int x", "!!bool maybe", "!!map 1", "!!binary AA=="]
)
def test_a_tag_that_does_not_fit_is_refused(text):
    with pytest.raises(ZenvError):
        parse_yaml(text, "x")
