"""Messages about packages that an installation may lack."""

import importlib.util

from zenv.errors import ZenvError


def needs_package(package: str, purpose: str) -> str | None:
    """A message on how to get a package that a light install lacks; None if it is installed."""
    if importlib.util.find_spec(package.replace("-", "_")):
        return None
    return f"{purpose} needs {package}, which a light install leaves out: pip install {package}"


def require_package(package: str, purpose: str) -> None:
    """Raise unless the package is installed."""
    message = needs_package(package, purpose)
    if message:
        raise ZenvError(message)


def missing_extra(extra: str, purpose: str) -> ZenvError:
    """The error for an extra that is not installed.

    Its hint installs by path, because the name zenv on PyPI is somebody else's.
    """
    return ZenvError(f"{purpose} needs an extra: in zenv's folder, run pip install '.[{extra}]'")
