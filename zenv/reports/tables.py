"""A table of results: rows of plain values, and the columns in which a report shows them."""

import csv
import dataclasses
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from zenv.support.console import console
from zenv.support.wording import printable
from zenv.support.writing import Purpose

if TYPE_CHECKING:
    import rich.table

Row = dict[str, Any]


def percent(rate: float | None, sign: str = "") -> str:
    """A rate as `12.34%`, and None as `-`. With `sign="+"`, a positive one gets its sign too."""
    return "-" if rate is None else f"{rate:{sign}.2%}"


def interval(low: float, high: float, sign: str = "") -> str:
    """Two rates as `12.34 to 56.78%`."""
    return f"{100 * low:{sign}.2f} to {percent(high, sign)}"


def option_value(value: object) -> str:
    """An option's value as text. One that is too long to print, such as a deck, is `custom`."""
    return "custom" if isinstance(value, dict | list) else str(value)


def csv_purpose(keys: Sequence[str]) -> Purpose:
    """A CSV file is taken for an earlier one if it starts with the same three columns."""
    return Purpose("such a table", rb"\A" + re.escape(",".join(keys[:3])).encode() + rb"[,\r]")


def title(
    game: str, options: Mapping[str, object], vary: Mapping[str, Sequence[object]] | None = None
) -> str:
    """A report's heading: `game (option=value, varied=a/b/c, ...)`."""
    shown = [f"{name}={option_value(value)}" for name, value in options.items()]
    for name, values in (vary or {}).items():
        shown.append(f"{name}={'/'.join(map(option_value, values))}")
    return f"{game} ({', '.join(shown)})"


def field_values(item: Any) -> dict[str, Any]:
    """A dataclass's fields by name. A result chooses their order."""
    if hasattr(item, "_field_names"):
        names = item._field_names()
    else:
        names = [field.name for field in dataclasses.fields(item)]
    return {name: getattr(item, name) for name in names}


def to_row(item: object, prefix: str = "") -> Row:
    """A dataclass, dict or list as one flat row.

    Nested keys are joined by `_`, as in `adjusted_win_rate` and `by_seat_0`. A nested field that
    is called `value`, as an `Estimate`'s is, takes its parent's key.
    """
    if dataclasses.is_dataclass(item):
        item = field_values(item)
    elif isinstance(item, list | tuple):
        item = dict(enumerate(item))
    if not isinstance(item, Mapping):
        return {prefix: item}
    row: Row = {}
    for key, value in item.items():
        if not prefix:
            flat_key = str(key)
        elif key == "value":
            flat_key = prefix
        else:
            flat_key = f"{prefix}_{key}"
        row |= to_row(value, flat_key)
    return row


class Column(NamedTuple):
    """How a report shows one value of each row. A missing value is shown as `-`."""

    heading: str
    key: str
    """Where a row has the value."""
    format: Callable[[Row], str]
    """Makes the cell's text from the whole row."""
    is_text: bool = False
    """Text is aligned left and may wrap. Numbers are aligned right."""

    @classmethod
    def text(cls, heading: str, key: str) -> Self:
        return cls(heading, key, lambda row: str(row[key]), is_text=True)

    @classmethod
    def number(cls, heading: str, key: str, spec: str = ",") -> Self:
        return cls(heading, key, lambda row: format(row[key], spec))

    @classmethod
    def percent(cls, heading: str, key: str, sign: str = "") -> Self:
        return cls(heading, key, lambda row: percent(row[key], sign))

    @classmethod
    def interval(cls, prefix: str = "", sign: str = "") -> Self:
        """The 95% interval of a rate, whose ends are `{prefix}ci_low` and `{prefix}ci_high`."""
        low_key = f"{prefix}ci_low"
        high_key = f"{prefix}ci_high"
        return cls("95% interval", low_key, lambda row: interval(row[low_key], row[high_key], sign))

    @classmethod
    def range(cls, heading: str, low: str, high: str, spec: str) -> Self:
        """The values under the keys `low` and `high`, as `1 to 2`, in the format `spec`."""
        return cls(heading, low, lambda row: f"{row[low]:{spec}} to {row[high]:{spec}}")

    @classmethod
    def margin(
        cls, heading: str, key: str, digits: int = 2, scale: int = 100, sign: str = ""
    ) -> Self:
        """An `Estimate` that `to_row` has put under `key`, as `value ±margin`, both times `scale`.

        The margin is the longer side of the interval.
        """

        def cell(row: Row) -> str:
            value = row[key]
            margin = max(row[f"{key}_ci_high"] - value, value - row[f"{key}_ci_low"])
            return f"{scale * value:{sign}.{digits}f} ±{scale * margin:.{digits}f}"

        return cls(heading, key, cell)


class Table(list[Row]):
    """One table of a result: a list of rows, each a dict of plain, unrounded values.

    `pandas.DataFrame(table)` takes it as it is. Printing it shows the columns of the report.
    """

    def __init__(self, items: Iterable[object], columns: Sequence[Column], title: str = "") -> None:
        super().__init__(map(to_row, items))
        self.title = title
        self._columns = columns

    def to_csv(self) -> str:
        """Every value of every row, under a line of their keys."""
        every_key = [key for row in self for key in row]
        if not every_key:
            every_key = [column.key for column in self._columns]
        keys = list(dict.fromkeys(every_key))
        return csv_text(keys, ([row.get(key) for key in keys] for row in self))

    def __str__(self) -> str:
        text = io.StringIO()
        console(text).print(self)
        return text.getvalue().rstrip("\n")

    def __rich__(self) -> "rich.table.Table":
        """The table as Rich prints it, with control characters spelled out."""
        import rich.box
        import rich.table

        table = rich.table.Table(
            box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        for column in self._columns:
            table.add_column(
                printable(column.heading),
                justify="left" if column.is_text else "right",
                overflow="fold",
                no_wrap=not column.is_text,
            )
        for row in self:
            table.add_row(*map(printable, self._cells(row)))
        return table

    def _repr_html_(self) -> str:
        head = self._html_row("th", [column.heading for column in self._columns])
        body = "\n".join(self._html_row("td", self._cells(row)) for row in self)
        table = f"<table><thead>{head}</thead>\n<tbody>{body}</tbody></table>"
        return f'<div style="overflow-x: auto">{table}</div>'

    def _html_row(self, tag: str, texts: Sequence[str]) -> str:
        """A `<tr>` element, with each column's text in a cell of the kind `tag`."""
        cells = []
        for column, text in zip(self._columns, texts, strict=True):
            side = "left" if column.is_text else "right"
            cells.append(f'<{tag} style="text-align: {side}">{escape(text)}</{tag}>')
        return f"<tr>{''.join(cells)}</tr>"

    def _cells(self, row: Row) -> list[str]:
        """The text that each column shows for a row."""
        return [
            "-" if row.get(column.key) is None else column.format(row) for column in self._columns
        ]


def csv_text(keys: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """The rows as CSV, under a line of their keys. They are read one at a time."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_escape_formula(key.rstrip()) for key in keys)
    writer.writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue()


def _escape_formula(cell: object) -> object:
    """The cell, with an apostrophe before any text that a spreadsheet would run as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
