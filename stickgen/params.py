"""Read a YAML settings file into typed, checked dataclasses."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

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


def read_yaml(path: Path, templated: bool = False) -> dict[str, Any]:
    """Return every key and value as text or None, for `build` to type. `templated` allows DVC's `${...}`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise StickgenError(f"{path} does not exist.") from None
    except UnicodeDecodeError:
        raise StickgenError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    return parse_yaml(text, path, templated)


def parse_yaml(text: str, path: Path, templated: bool = False) -> dict[str, Any]:
    try:
        content = yaml.load(text, _AsWritten) or {}
    except yaml.YAMLError as error:
        raise StickgenError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise StickgenError(f"{path} must hold `key: value` lines.")
    for key, value in [] if templated else _leaves(content, ""):
        if isinstance(value, str) and "${" in value:
            raise StickgenError(f"{path}: {key} uses ${{...}}, which is not expanded. Write the value out.")
    return content


def has_aliases(path: Path) -> bool:
    read_yaml(path)  # Refuses a damaged file.
    events = yaml.parse(path.read_text(encoding="utf-8-sig"), yaml.SafeLoader)
    return any(isinstance(event, yaml.AliasEvent) for event in events)


def build(
    schema: type[T], content: dict[str, Any], file: Path, prefix: str = "", origins: Mapping[str, str] | None = None
) -> T:
    """Fill the dataclass `schema` from `content`, which stands under `prefix` in `file`.

    A dataclass may add checks across its fields: a `problems()` method that yields (field, complaint).
    Where `content` was merged from several sections, `origins` maps its keys' paths to those in the file.
    """
    origins = origins or {}
    try:
        merged = OmegaConf.unsafe_merge(OmegaConf.structured(schema), _with_whole_numbers(schema, content))
        settings = cast(T, OmegaConf.to_object(merged))
    except OmegaConfBaseException as error:
        key = _join(prefix, str(error.full_key or ""))
        raise StickgenError(f"{file}: {origins.get(key, key)} {_complaint(error)}") from None
    except TypeError as error:
        raise StickgenError(f"{file}: a list and a section are mixed up under {prefix or 'the top'}: {error}") from None
    problems = (f"{origins.get(key, key)} {complaint}" for key, complaint in _problems(settings, prefix))
    if message := "; ".join(dict.fromkeys(problems)):
        raise StickgenError(f"{file}: {message}.")
    return settings


def _with_whole_numbers(hint: Any, value: Any) -> Any:
    """Rewrite 2e4 and 20000.0 as 20000 wherever the schema asks for an integer, since OmegaConf refuses them."""
    if isinstance(hint, UnionType):
        hint = get_args(hint)[0]
    if hint is int and isinstance(value, str) and not value.isdigit():
        with suppress(ValueError):
            return int(float(value)) if float(value).is_integer() else value
    if isinstance(value, dict) and dataclasses.is_dataclass(hint):
        hints = {field.name: field.type for field in dataclasses.fields(hint)}
        return {key: _with_whole_numbers(hints.get(key), item) for key, item in value.items()}
    if isinstance(value, dict) and get_origin(hint) is dict:
        return {key: _with_whole_numbers(get_args(hint)[1], item) for key, item in value.items()}
    return value


def _complaint(error: OmegaConfBaseException) -> str:
    if isinstance(error, MissingMandatoryValue):
        return "is missing."
    if isinstance(error, ConfigKeyError) and dataclasses.is_dataclass(error.object_type):
        known = [field.name for field in dataclasses.fields(error.object_type)]
        return f"is not a setting. Did you mean `{nearest(str(error.key), known)}`?"
    cause = str(error).splitlines()[0].replace(" of type 'str'", "").replace(" (type str)", "")
    return f"has a wrong value: {cause}."


def _problems(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _problems(item, _join(path, str(key)))
    elif dataclasses.is_dataclass(value):
        found = [problem for field in dataclasses.fields(value) for problem in _field_problems(value, field, path)]
        yield from found
        if not found and hasattr(value, "problems"):
            yield from ((_join(path, key), complaint) for key, complaint in value.problems())


def _field_problems(settings: Any, field: "dataclasses.Field[Any]", path: str) -> Iterator[tuple[str, str]]:
    value, key = getattr(settings, field.name), _join(path, field.name)
    if value is None:
        return
    if "range" in field.metadata:
        low, high = field.metadata["range"]
        if not (math.isfinite(value) and low <= value <= high):
            allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            yield key, f"is {value}, but must be {allowed}"
    if "choices" in field.metadata and value not in field.metadata["choices"]:
        yield key, f"is {value!r}, but must be one of {', '.join(field.metadata['choices'])}"
    yield from _problems(value, key)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, _join(path, str(key)))
    else:
        yield path, value


def _join(*parts: str) -> str:
    return ".".join(part for part in parts if part)
