"""What defines a study: defaults, then a preset, then a study file, then flags."""

import os
import tomllib
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from svmtune.evaluation.data.table import FileOptions
from svmtune.experiments.procedure.recipe import AUTO, COMPARE
from svmtune.experiments.study.presets import PRESETS, SIX_TUNERS, implied_defaults
from svmtune.experiments.study.values import checked

FILE_FORMAT = 2
READING_OPTIONS = (
    *("target", "groups", "drop", "keep", "text", "drop_duplicates", "letter_case"),
    *("task", "time", "lags", "horizon"),
    *(each.name for each in fields(FileOptions)),
)

_UNWRITTEN_IN_FORMAT_1 = {
    "time": "none",
    "data": [
        "iris",
        "wine",
        "breast-cancer",
        "monks-1",
        "monks-2",
        "balance-scale",
        "led",
        "waveform",
    ],
}
_PROTOCOL_OF = {"resampling": "nested", "outer": "nested", "folds": "single-cv"}


@dataclass
class Settings:
    """The keys of a study file, which are also the keywords of `compare` and its flags."""

    data: Any = None
    tuners: list[Any] = field(default_factory=SIX_TUNERS.copy)
    budget: list[Any] = field(default_factory=lambda: [2500])
    repeats: int = 30
    seed: int = 0
    protocol: str = "single-cv"
    folds: int = 10
    check: bool = True
    outer: Any = 2  # a number of folds follows the rows' time, if they have one
    resampling: list[Any] = field(default_factory=lambda: [5])
    kernel: list[Any] = field(default_factory=lambda: ["rbf"])
    blend: bool = False
    space: Any = None
    objective: Any = None
    higher_is_better: bool | None = None
    features: str | None = None
    size_penalty: float = COMPARE.size_penalty
    metric: Any = None
    also: list[Any] = field(default_factory=list)
    positive: Any = None
    class_weight: Any = None
    preprocess: Any = AUTO
    engine: str = "fast"
    time_limit: float | None = None
    binarise: bool = False
    min_rows: int = 0
    min_class_rows: int = 0
    baseline: str | None = None
    tie: float | None = None
    threshold: float | None = None
    rank_by: str = "test"
    per_kernel: dict[str, dict[str, Any]] = field(default_factory=dict)

    # The rest is no key: it is worked out from the keys and from where they were given.
    reading: dict[str, Any] = field(default_factory=dict)
    preset: str | None = None
    baseline_is_optional: bool = False  # a preset's baseline may not be among the user's methods
    directories: dict[str, Path] = field(default_factory=dict)

    @property
    def nested(self) -> bool:
        return self.protocol == "nested"

    @property
    def has_check(self) -> bool:
        return self.check and not self.nested

    @property
    def usual_preprocess(self) -> Any:
        """The preprocessing under a kernel that is named."""
        return "standard" if self.preprocess == AUTO else self.preprocess

    @property
    def is_forecast(self) -> bool:
        return bool(self.reading.get("lags"))

    def for_kernel(self, kernel: Any, key: str) -> Any:
        return self.per_kernel.get(str(kernel), {}).get(key, getattr(self, key))

    def directory(self, key: str) -> Path:
        """Where the relative paths under `key` start."""
        return self.directories.get(key, Path())


KEYS = tuple(each.name for each in fields(Settings))[:-4]


def gather_settings(
    given: Mapping[str, Any], preset: str | None, study: str | os.PathLike[str] | None
) -> Settings:
    """Check and combine the three sources. In `given`, None means unset, but for `preprocess`."""
    given = {key: value for key, value in given.items() if value is not None or key == "preprocess"}
    written, directory = ({}, Path()) if study is None else _read_study_file(Path(study))
    named = written.pop("preset", None)
    preset = preset or named
    if preset is not None and preset not in PRESETS:
        raise ValueError(f"Unknown preset {preset!r}. Choose from {', '.join(PRESETS)}.")

    settings = Settings(preset=preset)
    layers = [PRESETS[preset].settings if preset else {}, written, given]
    for layer in (implied_defaults(dict(ChainMap(*reversed(layers)))), *layers):
        _apply(settings, layer)
    _check_together(settings)
    settings.baseline_is_optional = "baseline" not in written | given
    settings.directories = dict.fromkeys(written.keys() - given.keys(), directory)
    return settings


def _apply(settings: Settings, layer: Mapping[str, Any]) -> None:
    # A later budget or space holds for every kernel.
    settings.per_kernel = {
        kernel: {key: value for key, value in own.items() if key not in layer}
        for kernel, own in settings.per_kernel.items()
    }
    for key, value in layer.items():
        if key in READING_OPTIONS:
            settings.reading[key] = value
        elif key == "scaling":
            settings.preprocess = "no-scale" if checked(key, value) == "none" else value
        elif key == "lower_is_better":
            settings.higher_is_better = not checked(key, value)
        elif key in KEYS:
            setattr(settings, key, checked(key, value))
        else:
            near = get_close_matches(key, [*KEYS, *READING_OPTIONS], 1)
            cure = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(KEYS)}."
            raise ValueError(f"A study has no setting {key!r}. {cure}")
    if "protocol" not in layer and ("resampling" in layer or "outer" in layer):
        settings.protocol = "nested"
    for key, protocol in _PROTOCOL_OF.items():
        if key in layer and settings.protocol != protocol:
            raise ValueError(
                f"--{key} belongs to the {protocol} protocol, and this study is "
                f"{settings.protocol}. Leave it out, or use --protocol {protocol}."
            )


def _check_together(settings: Settings) -> None:
    if settings.is_forecast and settings.data is None:
        raise ValueError("--lags needs DATA: no built-in set is a series.")
    if settings.blend and (AUTO not in settings.kernel or not settings.nested or settings.features):
        raise ValueError(
            "--blend joins the best SVMs of --kernel auto, under nested CV and on all columns. "
            "Leave it out, or leave out what rules those out."
        )
    if settings.objective is None:
        if settings.higher_is_better is not None:
            raise ValueError(
                "A metric knows which way is better. Say that only for an --objective."
            )
    elif len(settings.kernel) > 1 or settings.features or settings.also:
        raise ValueError(
            "An objective of your own chooses its kernel, its columns and its further figures "
            "itself. Leave out --kernel, --features and --also."
        )


def _read_study_file(path: Path) -> tuple[dict[str, Any], Path]:
    """The file's settings, and the folder from which its relative paths start."""
    if not path.is_file():
        raise ValueError(f"There is no study file {path}. Check the path.")
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not a TOML file in UTF-8: {error}") from None
    version = written.pop("format", FILE_FORMAT)
    if version not in range(1, FILE_FORMAT + 1):
        raise ValueError(f"{path} was written by a later svmtune. Upgrade svmtune.")
    if version == 1:
        written = _UNWRITTEN_IN_FORMAT_1 | written
    written = {key.replace("-", "_"): value for key, value in written.items()}
    directory = path.parent.resolve() / str(written.pop("directory", ""))
    return written, Path(os.path.normpath(directory))
