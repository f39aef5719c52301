"""The base class of the results that public functions return."""

import dataclasses
import io
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from zenv.errors import ZenvError
from zenv.reports import plots
from zenv.reports.parts import PAGE, Part, Picture, html_fragment, html_page, print_report
from zenv.reports.tables import Column, Table, csv_purpose, field_values, to_row
from zenv.support.paths import StrPath
from zenv.support.writing import Purpose, require_writable, write

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclasses.dataclass(frozen=True)
class Result:
    """Printing a result shows the report that its command prints. A notebook shows it as HTML."""

    def __init_subclass__(cls) -> None:
        # IPython would otherwise prefer the long `__repr__` that each dataclass gets.
        cls._repr_pretty_ = Result._repr_pretty_  # type: ignore[method-assign]

    @classmethod
    def _field_names(cls) -> list[str]:
        """The names of the fields, in the order that JSON and tables have."""
        return [field.name for field in dataclasses.fields(cls)]

    def _report(self) -> Iterable[Part]:
        """The one description from which text, HTML and CSV are made. By default, the fields."""
        yield self._table_of_fields()

    def _table_of_fields(self) -> Table:
        """A row for each field, with its name and its value."""
        rows = ({"field": key, "value": value} for key, value in to_row(self).items())
        return Table(rows, [Column.text("field", "field"), Column.text("value", "value")])

    def _csv_table(self) -> Table:
        """The table that `to_csv` writes."""
        return self.tables()[0]

    def _csv(self) -> str:
        return self._csv_table().to_csv()

    def tables(self) -> list[Table]:
        """The report's tables, with the main one first."""
        found = [part for part in self._report() if isinstance(part, Table)]
        if not found:
            return [self._table_of_fields()]
        main, *others = found
        return [main, *(table for table in others if len(table) > 0)]

    def to_csv(self, path: StrPath | None = None, *, overwrite: bool = False) -> str:
        """The main table as CSV, with unrounded numbers. It is also written to `path`, if given.

        Args:
            overwrite: Whether to replace a file that is not an earlier one of the same kind.
        """
        text = self._csv()
        keys = text[: text.index("\r")].split(",")
        return _also_written(text, path, overwrite, csv_purpose(keys))

    def to_html(self, path: StrPath | None = None, *, overwrite: bool = False) -> str:
        """The report as one self-contained page, with its plots. It is also written to `path`."""
        return _also_written(html_page(type(self).__name__, self._report()), path, overwrite, PAGE)

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """The report's main picture as a Matplotlib figure, which a notebook shows.

        Args:
            path: A PNG, SVG or PDF file to save it in as well.
        """
        picture = next((part for part in self._report() if isinstance(part, Picture)), None)
        if picture is None:
            raise ZenvError(f"this {type(self).__name__} has no picture; print it instead")
        figure = picture.draw()
        if path is not None:
            plots.save(figure, path, overwrite)
        return figure

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""
        return json.loads(self.to_json())

    def to_json(self) -> str:
        """The text that `--json` prints."""
        return json.dumps(self, indent=2, default=_as_json_value, allow_nan=False)

    def __str__(self) -> str:
        text = io.StringIO()
        print_report(self._report(), text)
        return text.getvalue().rstrip("\n")

    def _repr_html_(self) -> str:
        return html_fragment(self._report())

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))


def _as_json_value(value: Any) -> object:
    """What JSON gets for a dataclass or a path. Fields that `repr` leaves out, JSON does too."""
    if not dataclasses.is_dataclass(value):
        return str(value)
    shown = {field.name for field in dataclasses.fields(value) if field.repr}
    return {name: each for name, each in field_values(value).items() if name in shown}


def _also_written(text: str, path: StrPath | None, overwrite: bool, purpose: Purpose) -> str:
    """Return `text`, after writing it to `path` if there is one."""
    if path is not None:
        require_writable(path, overwrite, purpose)
        write(path, text)
    return text
