"""A table of results: rows of plain values, and the columns in which a report shows them."""

import csv
import dataclasses
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from zenv.support.console import console
from zenv.support.wording import printable

if TYPE_CHECKING:
    import rich.table

Row = dict[str, Any]


def percent(rate: float | None, sign: str = "") -> str:
    return "-" if rate is None else f"{rate:{sign}.2%}"


def interval(low: float, high: float, sign: str = "") -> str:
    return f"{100 * low:{sign}.2f} to {percent(high, sign)}"


def with_margin(estimate: Any, digits: int, scale: int = 100, sign: str = "") -> str:
    """An `Estimate` as `value ±margin`, where the margin is the longer side of its interval."""
    margin = max(estimate.ci_high - estimate.value, estimate.value - estimate.ci_low)
    return f"{scale * estimate.value:{sign}.{digits}f} ±{scale * margin:.{digits}f}"


def option_value(value: object) -> str:
    """An option's value as text. One that is too long to print, such as a deck, is `custom`."""
    return "custom" if isinstance(value, dict | list) else str(value)


def title(game: str, options: Mapping[str, object]) -> str:
    shown = (f"{name}={option_value(value)}" for name, value in options.items())
    return f"{game} ({', '.join(shown)})"


def field_values(item: Any) -> dict[str, Any]:
    """A dataclass's fields. A result chooses their order."""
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
        joined = prefix if key == "value" else f"{prefix}_{key}"
        row |= to_row(value, joined if prefix else str(key))
    return row


class Column(NamedTuple):
    """How a report shows one value of each row. A missing value is shown as `-`."""

    heading: str
    key: str
    format: Callable[[Row], str]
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
        low, high = f"{prefix}ci_low", f"{prefix}ci_high"
        return cls("95% interval", low, lambda row: interval(row[low], row[high], sign))

    @classmethod
    def range(cls, heading: str, low: str, high: str, spec: str) -> Self:
        return cls(heading, low, lambda row: f"{row[low]:{spec}} to {row[high]:{spec}}")

    @classmethod
    def margin(
        cls, heading: str, key: str, digits: int = 2, scale: int = 100, sign: str = ""
    ) -> Self:
        """An `Estimate` that `to_row` has put under `key`, as `value ±margin`."""

        def cell(row: Row) -> str:
            ends = {end: row[f"{key}_{end}"] for end in ("ci_low", "ci_high")}
            return with_margin(SimpleNamespace(value=row[key], **ends), digits, scale, sign)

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
        keys = [key for row in self for key in row] or [column.key for column in self._columns]
        keys = list(dict.fromkeys(keys))
        writer = csv.writer(text := io.StringIO())
        writer.writerow(_escape_formula(key.rstrip()) for key in keys)
        writer.writerows([_escape_formula(row.get(key)) for key in keys] for row in self)
        return text.getvalue()

    def __str__(self) -> str:
        console(text := io.StringIO()).print(self)
        return text.getvalue().rstrip("\n")

    def __rich__(self) -> "rich.table.Table":
        import rich.box
        import rich.table

        table = rich.table.Table(
            box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        for heading, _, _, is_text in self._columns:
            table.add_column(
                printable(heading),
                justify="left" if is_text else "right",
                overflow="fold",
                no_wrap=not is_text,
            )
        for row in self:
            table.add_row(*map(printable, self._cells(row)))
        return table

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[str]) -> str:
            sides = ("left" if column.is_text else "right" for column in self._columns)
            return "".join(
                f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )

        headings = line("th", (column.heading for column in self._columns))
        body = "\n".join(f"<tr>{line('td', self._cells(row))}</tr>" for row in self)
        table = f"<table><thead><tr>{headings}</tr></thead>\n<tbody>{body}</tbody></table>"
        return f'<div style="overflow-x: auto">{table}</div>'

    def _cells(self, row: Row) -> list[str]:
        return ["-" if row.get(each.key) is None else each.format(row) for each in self._columns]


def _escape_formula(cell: object) -> object:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes before it."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
