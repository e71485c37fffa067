"""A hash of the code that a module runs, found by following its imports and blind to comments and docstrings."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from stickgen.errors import StickgenError

PACKAGE = Path(__file__).resolve().parent
# These decide where and whether a stage runs, not what it computes. Settings are tracked by their values.
_PLUMBING = {
    "stickgen",
    *(f"stickgen.{name}" for name in ("code_hash", "devices", "errors", "files", "fingerprints", "params", "profiles")),
    *(f"stickgen.{name}" for name in ("project", "stages")),
}


def code_hash(module: str) -> str:
    """Return one hash for `module`, the stickgen modules that it imports, and the data files that they load."""
    return _sha256([_analyse(name)[0] for name in imported_modules(module)])


def imported_modules(module: str) -> list[str]:
    """Return `module` and all of stickgen that it imports, directly or not, inside functions too."""
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found and name not in _PLUMBING and _source_file(name):
            found.add(name)
            waiting += [*_analyse(name)[1], name.rpartition(".")[0]]
    return sorted(found)


def _source_file(module: str) -> Path | None:
    top, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts)
    if top != "stickgen" or (parts and not path.parent.is_dir()):
        return None
    # By the listing, so that the class Job is not taken for job.py on a disk that ignores case.
    names = {file.name for file in path.parent.iterdir()}
    if f"{path.name}.py" in names:
        return path.with_name(f"{path.name}.py")
    return path / "__init__.py" if path.name in names and (path / "__init__.py").is_file() else None


@cache
def _analyse(module: str) -> tuple[str, list[str]]:
    """Return a module's own hash, and the names that it imports."""
    file = _source_file(module)
    assert file is not None
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise StickgenError(f"{file}, line {error.lineno}: {error.msg}.") from None
    nodes = list(_executed_nodes(tree))
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    imports = [name for node in nodes for name in _imported_names(node, package)]
    loads_files = "importlib.resources" in imports or any(getattr(node, "id", "") == "__file__" for node in nodes)
    data = {
        path.relative_to(PACKAGE).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in (_data_files(file.parent) if loads_files and file.parent != PACKAGE else [])
    }
    return _sha256([_normalised(tree), data]), imports


def _executed_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    typing_only = isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"
    for child in node.orelse if isinstance(node, ast.If) and typing_only else ast.iter_child_nodes(node):
        yield from _executed_nodes(child)


def _imported_names(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    start = package.rsplit(".", node.level - 1)[0] if node.level else None
    base = ".".join(filter(None, (start, node.module)))
    return [base, *(f"{base}.{alias.name}" for alias in node.names)]


def _data_files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")) or path.name.endswith((".py", "~")):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "__init__.py").exists():
            yield from _data_files(path)


def _normalised(node: Any) -> Any:
    """Return a syntax tree as plain lists. Unlike `ast.dump`, it leaves out what differs between Python versions."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["JoinedStr", [_normalised(part) for part in node.values if getattr(part, "value", None) != ""]]
    if isinstance(node, ast.AST):
        fields = {name: _normalised(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}]
    if isinstance(node, list):
        return [_normalised(item) for item in node if not _is_docstring(item)]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _sha256(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
