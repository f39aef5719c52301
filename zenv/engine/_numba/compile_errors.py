"""A mistake in a game's compiled code, as one line that starts with the author's file and line.

Numba's own message repeats itself for every function between the kernel and the mistake.
"""

import dis
import re
from collections.abc import Callable
from pathlib import Path
from types import FunctionType

import numba
from numba.core.compiler import Compiler, CompileResult
from numba.core.errors import NumbaError
from numba.core.types.npytypes import Record

from zenv.errors import ZenvError
from zenv.support.wording import unknown

_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = _PACKAGE, Path(numba.__file__).parent


class FieldCheckingCompiler(Compiler):  # type: ignore[misc]
    """A `pipeline_class` that explains Numba's bare `KeyError` for an unknown field."""

    def compile_extra(self, function: FunctionType) -> CompileResult:
        try:
            return super().compile_extra(function)
        except KeyError as error:
            name = error.args[0]
            records = [kind for kind in self.state.args if isinstance(kind, Record)]
            fields = dict.fromkeys(field for record in records for field in record.fields)
            code = function.__code__
            for instruction in dis.get_instructions(code):
                if instruction.argval == name and name not in fields and instruction.positions:
                    where = location(code.co_filename, instruction.positions.lineno or 0)
                    raise ZenvError(f"{where}: {unknown('field', name, fields)}") from None
            raise


class ExplainingCompiler(FieldCheckingCompiler):
    """Also turns a typing error in a game's file into a one-line `ZenvError`.

    Only entry points use it: in a callee, Numba may recover from the error by trying other types.
    """

    def compile_extra(self, function: FunctionType) -> CompileResult:
        try:
            return super().compile_extra(function)
        except NumbaError as error:
            message = re.sub(r"\x1b\[\d+m", "", str(error))  # without a terminal's colours
            for file, line in re.findall(r'File "(.+)", line (\d+)', message):
                if _is_a_games_file(file) and int(line):
                    raise ZenvError(f"{location(file, int(line))}: {_cause(message)}") from None
            raise


def location(file: str, line: int) -> str:
    """A place in a source file, by its relative path if it is in the current folder."""
    path = Path(file).resolve()
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else file
    return f"{shown}, line {line}"


def location_of(function: Callable) -> str:
    """Where a plain or compiled function starts."""
    code = getattr(function, "py_func", function).__code__
    return location(code.co_filename, code.co_firstlineno)


def _is_a_games_file(file: str) -> bool:
    """Whether a file is a user's or a built-in game's, rather than the engine's or Numba's."""
    path = Path(file).resolve()
    in_a_library = any(path.is_relative_to(folder.resolve()) for folder in _LIBRARIES)
    return not in_a_library or path.is_relative_to(_PACKAGE.resolve() / "games")


def _cause(message: str) -> str:
    """Reduce Numba's error message to one sentence, with advice for the common mistakes."""
    lines = (line.strip() for line in message.splitlines())
    complaint = next(line for line in lines if line and not line.startswith("Failed in "))

    no_field = re.match(r"Field '(\w+)' was not found in record with fields (.*)", complaint)
    if no_field:
        known_fields = re.findall(r"\w+", no_field[2])
        return str(unknown("field", no_field[1], known_fields))

    not_compiled = re.match(
        r"Untyped global name '(\w+)'.*'function'|Unknown attribute '(\w+)' of type Module",
        complaint,
    )
    if not_compiled:
        name = not_compiled[1] or not_compiled[2]
        return f"compiled code cannot call {name}: decorate it with @compiled, if it is yours"

    failed_call = re.search(r">>> (.+)", message)
    if complaint.startswith("No implementation") and failed_call:
        complaint = f"no such operation: {failed_call[1]}"
    complaint = re.sub(r"Record[(].*?;(True|False)[)]", "record", complaint)  # it lists each field
    return f"Numba cannot compile this. {complaint}"
