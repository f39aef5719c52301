"""Checking options, configs and arguments, with errors that fit on one line."""

import numbers
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, ClassVar, Self

import pydantic
from pydantic_core import ErrorDetails, core_schema

from zenv.errors import ZenvError
from zenv.support.wording import brief, unknown

MAX_NAME = 200

_JOINERS = re.compile("[\u200c\u200d\U000e0020-\U000e007f]")
"""Invisible characters that join the parts of an emoji, a region's flag or a Persian word."""


def is_visible(character: str) -> bool:
    """Whether it is safe to print. Spaces are, and so are emoji that Python does not know yet."""
    is_space_or_unassigned = unicodedata.category(character) in ("Zs", "Cn")
    is_joiner = _JOINERS.match(character) is not None
    return character.isprintable() or is_space_or_unassigned or is_joiner


def check_name(name: object) -> str:
    """Return a player's name or a label, stripped. One that is unsafe to print is refused."""
    if isinstance(name, str) and all(map(is_visible, name)):
        is_blank = not _JOINERS.sub("", name).strip()
        if not is_blank and len(name.strip()) <= MAX_NAME:
            return name.strip()
    raise ZenvError(f"{brief(name)} is not a name of 1 to {MAX_NAME} printable characters")


def canonical_name(name: str) -> str:
    """The form in which names are compared: `Stop_At_2` is `stop-at-2`."""
    return "-".join(name.lower().replace("_", " ").split())


def choice(kind: str, name: object, choices: Iterable[str]) -> str:
    """The one of `choices` that `name` matches, whatever its case and separators."""
    choices = list(choices)
    for known in choices:
        if isinstance(name, str) and canonical_name(name) == canonical_name(known):
            return known
    raise unknown(kind, name, choices)


def check_int(name: str, value: object, low: int, high: int) -> int:
    """`value` as a whole number in a range. `1e6` and `"1_000_000"` count as whole."""
    return int(_check_number(name, value, Between(low, high), int))


def check_float(name: str, value: object, low: float, high: float) -> float:
    """`value` as a number in a range. `name` starts the error about any other value."""
    return _check_number(name, value, Between(low, high), float)


def _check_number(
    name: str, value: object, limits: "Between", kind: type[int] | type[float]
) -> float:
    try:
        return limits.check(value, kind)
    except ValueError as error:
        raise ZenvError(f"{name}: {error}") from None


@dataclass(frozen=True)
class Between:
    """Marks a field as a number in a range: `Annotated[int, Between(2, 8)]`."""

    low: float
    high: float

    def check(self, value: object, kind: type[int] | type[float]) -> float:
        """`value`, which may be text, as a number of this `kind` and range; or `ValueError`."""
        number = self._decimal_in_range(value)
        if number is not None:
            if kind is int and isinstance(value, float) and abs(value) > 2**53:
                raise ValueError(f"{value!r} may have lost digits: write it out, without a point")
            if kind is float or number == int(number):
                return kind(number)
        noun = "a whole number" if kind is int else "a number"
        raise ValueError(f"{brief(value)} is not {noun} from {self.low:,} to {self.high:,}")

    def _decimal_in_range(self, value: object) -> Decimal | None:
        """`value` as an exact decimal; None if it is no number, or is outside the range."""
        if not isinstance(value, str | numbers.Real):
            return None
        try:
            number = Decimal(str(value))
            is_in_range = Decimal(str(self.low)) <= number <= Decimal(str(self.high))
        except (InvalidOperation, ValueError):
            return None
        return number if is_in_range else None

    def __get_pydantic_core_schema__(self, kind: Any, handler: Any) -> core_schema.CoreSchema:
        """Have pydantic validate the field with `check`, and state the range in its JSON schema."""
        number_schema: Any = core_schema.int_schema if kind is int else core_schema.float_schema
        return core_schema.no_info_before_validator_function(
            lambda value: self.check(value, kind), number_schema(ge=self.low, le=self.high)
        )


def one_of(*choices: str) -> pydantic.BeforeValidator:
    """Marks a field as one of a few words, in any letter case."""
    return pydantic.BeforeValidator(lambda value: choice("value", value, choices))


class Checked(pydantic.BaseModel):
    """A frozen model whose keys may come in any letter case, and must all be known."""

    model_config = pydantic.ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )
    key_noun: ClassVar[str] = "key"

    @classmethod
    def check(cls, data: object, source: object = "") -> Self:
        """Validate a mapping. A `ZenvError` starts with `source`, and names the first bad key."""
        try:
            return cls.model_validate(data)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"])
            parts = [str(source), key, _cause_in_words(first)]
            raise ZenvError(": ".join(part for part in parts if part)) from None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, data: Any) -> Any:
        """Replace each key by the name of the field that it matches, and refuse unknown keys."""
        if isinstance(data, cls):
            return data
        if not isinstance(data, Mapping):
            raise ValueError(f"expected {cls.key_noun}s with values, not {brief(data)}")
        spelled: dict[str, Any] = {}
        for key, value in data.items():
            name = choice(cls.key_noun, key, cls.model_fields)
            if name in spelled:
                raise ValueError(f"the {cls.key_noun} {name!r} appears twice")
            spelled[name] = value
        return spelled


def _cause_in_words(error: ErrorDetails) -> str:
    """One of pydantic's errors, as the end of a one-line message."""
    given = brief(error["input"])
    match error["type"]:
        case "missing":
            return "this key is missing"
        case "too_short":
            return f"give a list of at least {error['ctx']['min_length']}, not {given}"
        case "too_long":
            return f"give a list of at most {error['ctx']['max_length']}, not {given}"
        case "value_error":  # from one of our own validators, and so already in our words
            return error["msg"].removeprefix("Value error, ")
    message = error["msg"]
    return f"{message[0].lower()}{message[1:]}, not {given}"


def check_version(data: object, kind: str, newest: int, source: object) -> None:
    """Refuse a stored `kind` of a newer format version. Call this before validating its keys."""
    if not isinstance(data, Mapping):
        return
    for key, version in data.items():
        if canonical_name(str(key)) == "version" and isinstance(version, int) and version > newest:
            raise ZenvError(
                f"{source}: this {kind} has format version {version}, and this zenv reads up to "
                f"version {newest}; upgrade zenv"
            )
