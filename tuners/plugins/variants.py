"""The tuners of a study, with display names and sweeps: `IGWO=igwo.py:IGWO(levy=each(0, 0.1))`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from svmtune.tuners.plugins.identity import tuner_identity
from svmtune.tuners.plugins.lookup import make_tuner
from svmtune.tuners.plugins.specs import split_name, split_specs, split_sweep
from svmtune.tuners.tuner import tuner_name


@dataclass(frozen=True)
class Variant:
    """One tuner of a study. Its seed and its stored runs depend on `spec` alone."""

    name: str
    spec: Any  # for `make_tuner`: a tuner, or text with no display name and no each(...)
    named: bool = False  # whether the user gave the name
    family: str | None = None  # the name that the variants of one sweep share
    swept: dict[str, Any] = field(default_factory=dict)  # the option, and its value here


def read_tuners(tuners: Any, directory: Path = Path()) -> list[Variant]:
    """Variants from text, a tuner, a list of those, or a mapping from display names to those.

    `directory` is where the paths of tuners' files start from.
    """
    if isinstance(tuners, Variant):
        return [tuners]
    if isinstance(tuners, str):
        return [variant for text in split_specs(tuners) for variant in _from_text(text, directory)]
    if isinstance(tuners, Mapping):
        named = (_rename(read_tuners(spec, directory), name) for name, spec in tuners.items())
        return [variant for variants in named for variant in variants]
    if isinstance(tuners, list | tuple):
        return [variant for spec in tuners for variant in read_tuners(spec, directory)]
    tuner = make_tuner(tuners)
    return [Variant(tuner_identity(tuner), tuner)]


def each(tuner: Any, /, **option: Iterable[Any]) -> list[Variant]:
    """One tuner for each value of an option: `each(IGWO, levy=[0, 0.1, 0.3])`.

    `tuner` is text, a class or an instance, whose other options stay as they are.
    """
    key, values = next(iter(option.items()), ("", None))
    if len(option) != 1 or isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError("each takes one option and its values: each('ga', population=[10, 20]).")
    made = [(value, make_tuner(tuner, **{key: value})) for value in values]
    if not made:
        raise ValueError(f"each needs at least one value of {key}.")
    family = tuner_name(tuner) if isinstance(tuner, type) else read_tuners(tuner)[0].name
    return [
        Variant(_with_option(family, key, value), spec, False, family, {key: value})
        for value, spec in made
    ]


def _from_text(text: str, directory: Path) -> list[Variant]:
    name, spec = split_name(text, directory)
    variants = [Variant(spec, spec)]
    if sweep := split_sweep(spec):
        family, key, specs = sweep
        variants = [Variant(one, one, False, family, {key: value}) for value, one in specs]
    return variants if name is None else _rename(variants, name)


def _rename(variants: list[Variant], name: Any) -> list[Variant]:
    if not isinstance(name, str) or not (name := name.strip()):
        raise ValueError("A display name is text, as in MyGA=ga(population=20).")
    if len({variant.family or id(variant) for variant in variants}) != 1:
        raise ValueError(f"The name {name!r} stands for one tuner, or one sweep. Name each apart.")
    return [
        replace(
            one, name=_with_option(name, *one.swept, *one.swept.values()), family=name, named=True
        )
        if one.swept
        else replace(one, name=name, named=True)
        for one in variants
    ]


def _with_option(name: str, key: str, value: Any) -> str:
    option = f"{key}={value if isinstance(value, str) else tuner_identity(value)}"
    return f"{name[:-1]}, {option})" if name.endswith(")") and "=" in name else f"{name}({option})"
