"""Reading a YAML settings file into typed, checked dataclasses."""

import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import ConfigKeyError, MissingMandatoryValue, OmegaConfBaseException

from stickgen.errors import StickgenError, nearest

T = TypeVar("T")


def between(low: float, high: float = math.inf, **options: Any) -> Any:
    """A dataclass field for a finite number from `low` to `high`."""
    return dataclasses.field(metadata={"range": (low, high)}, **options)


def one_of(*choices: str, **options: Any) -> Any:
    """A dataclass field for one of a few words."""
    return dataclasses.field(metadata={"choices": choices}, **options)


class _AsWritten(yaml.SafeLoader):
    """Leaves numbers and truth values as text, for `build` to convert where the schema asks for one.

    YAML's own guesses would turn the volume 12e4567 into infinity, the folder 010 into 8, and `no` into False.
    """

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def read_yaml(path: Path) -> dict[str, Any]:
    """Every key and value is text or None, until `build` gives it its type."""
    try:
        content = yaml.load(path.read_text(encoding="utf-8-sig"), _AsWritten) or {}
    except FileNotFoundError:
        raise StickgenError(f"{path} does not exist.") from None
    except UnicodeDecodeError:
        raise StickgenError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        raise StickgenError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise StickgenError(f"{path} must hold `key: value` lines.")
    for key, value in _leaves(content, ""):
        if isinstance(value, str) and "${" in value:
            raise StickgenError(
                f"{path}: {key} uses ${{...}}, whose value DVC does not track. Use a YAML anchor (&name, *name)."
            )
    return content


def build(schema: type[T], content: dict[str, Any], file: Path, prefix: str = "") -> T:
    """Fill the dataclass `schema` from `content`, which stands under `prefix` in `file`.

    A dataclass may add checks across its fields: a `problems()` method that yields (field, complaint).
    """
    try:
        settings = cast(T, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), content)))
    except OmegaConfBaseException as error:
        raise StickgenError(f"{file}: {_join(prefix, str(error.full_key or ''))} {_complaint(error)}") from None
    except TypeError as error:
        raise StickgenError(f"{file}: a list and a section are mixed up under {prefix or 'the top'}: {error}") from None
    if problems := list(_problems(settings, prefix)):
        raise StickgenError(f"{file}: " + "; ".join(problems) + ".")
    return settings


def _complaint(error: OmegaConfBaseException) -> str:
    if isinstance(error, MissingMandatoryValue):
        return "is missing."
    if isinstance(error, ConfigKeyError) and dataclasses.is_dataclass(error.object_type):
        known = [field.name for field in dataclasses.fields(error.object_type)]
        return f"is not a setting. Did you mean `{nearest(str(error.key), known)}`?"
    cause = str(error).splitlines()[0].replace(" of type 'str'", "").replace(" (type str)", "")
    return f"has a wrong value: {cause}."


def _problems(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _problems(item, _join(path, str(key)))
    elif dataclasses.is_dataclass(value):
        found = [problem for field in dataclasses.fields(value) for problem in _field_problems(value, field, path)]
        yield from found
        if not found and hasattr(value, "problems"):
            yield from (f"{_join(path, key)} {complaint}" for key, complaint in value.problems())


def _field_problems(settings: Any, field: "dataclasses.Field[Any]", path: str) -> Iterator[str]:
    value, key = getattr(settings, field.name), _join(path, field.name)
    if value is None:
        return
    if "range" in field.metadata:
        low, high = field.metadata["range"]
        if not (math.isfinite(value) and low <= value <= high):
            allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            yield f"{key} is {value}, but must be {allowed}"
    if "choices" in field.metadata and value not in field.metadata["choices"]:
        yield f"{key} is {value!r}, but must be one of {', '.join(field.metadata['choices'])}"
    yield from _problems(value, key)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, _join(path, str(key)))
    else:
        yield path, value


def _join(*parts: str) -> str:
    return ".".join(part for part in parts if part)
