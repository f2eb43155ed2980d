"""The methods of a study: every kernel × tuner × budget × resampling procedure."""

import json
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from svmtune.experiments.procedure import Recipe
from svmtune.experiments.procedure.candidates import searches_kernels
from svmtune.experiments.procedure.recipe import AUTO, in_forecast
from svmtune.experiments.procedure.search import planned_evaluations
from svmtune.experiments.study import plugins
from svmtune.experiments.study.job import Method
from svmtune.experiments.study.rivals import LAST_VALUE, RIVALS, UNTUNED
from svmtune.experiments.study.settings import Settings
from svmtune.tuners import (
    Tuner,
    Variant,
    make_tuner,
    read_tuners,
    tuner_fingerprint,
    tuner_identity,
    tuner_options,
)
from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.plugins.specs import parse_spec

CHECK = "check"  # in a key, where the procedure stands


@dataclass(frozen=True)
class Entrant:
    variant: Variant
    spelling: str  # as typed, without its display name
    identity: str
    origin: str  # tells apart two files' classes of one name
    tuner: Tuner
    packed: bytes
    code: str
    recipe: dict[str, Any]  # what a rival changes


@dataclass(frozen=True)
class PlannedMethod:
    method: Method
    entrant: Entrant
    parts: dict[str, Any]  # tuner, budget, resampling and kernel, as runs.csv has them

    @property
    def key(self) -> str:
        """Its name in the store, which neither other methods nor a display name change."""
        parts, entrant = self.parts, self.entrant
        procedure = CHECK if self.method.in_check else parts["resampling"]
        return json.dumps(
            [entrant.identity, entrant.origin, parts["budget"], procedure, parts["kernel"]]
        )

    @property
    def code(self) -> str:
        recipe = self.method.recipe
        return self.entrant.code + "".join(
            map(tuner_fingerprint, (recipe.resampling, recipe.kernel, recipe.space))
        )

    def in_check(self) -> "PlannedMethod":
        return replace(self, method=replace(self.method, in_check=True))

    def row(self) -> dict[str, Any]:
        """Its row in `StudyResults.methods`, but for what depends on the data."""
        tuner, variant = self.entrant.tuner, self.entrant.variant
        options = tuner_options(tuner)
        if isinstance(tuner, PopulationTuner):
            options["population"], options["generations"] = tuner.plan(self.parts["budget"])
        swept, value = next(iter(variant.swept.items()), (None, None))
        row = {"key": self.key, "method": self.method.name, **self.parts, "options": options}
        row |= {"family": variant.family or variant.name, "swept": swept, "swept_value": value}
        row["stops_early"] = tuner.stops_early
        return json.loads(json.dumps(row, default=plugins.describe, skipkeys=True))


def plan_methods(settings: Settings, shared: Recipe) -> list[PlannedMethod]:
    variants = read_tuners(settings.tuners, settings.directory("tuners"))
    searching = [variant for variant in variants if variant.spec != LAST_VALUE]
    if settings.is_forecast and len(searching) == len(variants):
        variants += read_tuners(LAST_VALUE)
    entrants = [_enter(variant, settings) for variant in variants]
    procedures = settings.resampling if settings.nested else [None]
    if settings.is_forecast:
        procedures = [in_forecast(procedure, "forward") for procedure in procedures]
    varies = {
        "kernel": len(settings.kernel) > 1,
        "tuner": len(searching) > 1 or variants[0].named,
        "budget": any(len(settings.for_kernel(k, "budget")) > 1 for k in settings.kernel),
        "resampling": len(procedures) > 1,
    }
    named_by = [part for part, does in varies.items() if does] or ["tuner"]

    planned: list[PlannedMethod] = []
    for given in settings.kernel:
        kernel = plugins.load_function(given, settings.directory("kernel"))
        space = plugins.load_space(settings.for_kernel(given, "space"), settings.directory("space"))
        budgets = settings.for_kernel(given, "budget")
        for entrant, budget, procedure in product(entrants, budgets, procedures):
            is_last_value = entrant.identity == LAST_VALUE  # which no kernel or budget changes
            if is_last_value and any(old.entrant is entrant for old in planned):
                continue
            own = {"kernel": kernel, "space": space, "resampling": procedure, **entrant.recipe}
            chooses = kernel == AUTO and entrant.identity not in UNTUNED
            recipe = replace(shared, blend=settings.blend and chooses, budget=None, **own)
            # A function's ranges are known only with the data.
            known = replace(recipe, tuner=entrant.tuner, space=None if callable(space) else space)
            if chooses and not searches_kernels(known, entrant.tuner):
                raise ValueError(
                    "With --features, --objective, or a range or grid of gamma, kernel auto has "
                    "nothing to choose. Name the kernels, as in --kernel rbf,laplacian."
                )
            if budget == AUTO:
                budget = planned_evaluations(known)
            recipe = replace(recipe, budget=budget)
            parts = {
                "tuner": entrant.spelling,
                "budget": budget,
                "resampling": f"kf{procedure}"
                if isinstance(procedure, int)
                else plugins.text(procedure),
                "kernel": getattr(kernel, "__name__", None) or plugins.text(kernel),
            }
            words = parts | {"tuner": entrant.variant.name}
            if isinstance(procedure, int) and len(procedures) > 1:
                words["resampling"] = f"{procedure}-fold"
            name = " ".join(str(words[part]) for part in (["tuner"] if is_last_value else named_by))
            each = PlannedMethod(
                Method(name, entrant.identity, entrant.packed, recipe), entrant, parts
            )
            if any(each.key == old.key or name == old.method.name for old in planned):
                raise ValueError(
                    f"The study has the method {name} twice. List each tuner, budget, procedure "
                    "and kernel once, and give tuners of your own different names."
                )
            planned.append(each)
    return planned


def choose_baseline(settings: Settings, rows: list[dict[str, Any]]) -> str | None:
    """The method that the baseline names, or the first that it names a part of."""
    if settings.baseline is None:
        is_usual = AUTO in settings.kernel and len(rows) == len(settings.kernel)
        return next((row["method"] for row in rows if is_usual and row["kernel"] == "rbf"), None)
    for part in ("method", "family", "tuner", "resampling", "budget", "kernel"):
        for row in rows:
            if str(row[part]) == settings.baseline:
                return row["method"]
    if settings.baseline_is_optional:
        return None
    names = ", ".join(row["method"] for row in rows)
    raise ValueError(
        f"The baseline {settings.baseline!r} is not a method of this study. Choose from {names}."
    )


def _enter(variant: Variant, settings: Settings) -> Entrant:
    spec = variant.spec
    rival = RIVALS.get(spec) if isinstance(spec, str) else None
    if rival and not (getattr(settings, rival.needs, None) or settings.reading.get(rival.needs)):
        raise ValueError(f"The rival {spec} needs --{rival.needs}. Add that, or leave it out.")
    tuner = make_tuner(rival.tuner if rival else plugins.locate(spec, settings.directory("tuners")))
    spelling = plugins.describe(spec)
    home = parse_spec(spec).home if isinstance(spec, str) else None
    return Entrant(
        variant,
        spelling,
        identity=spec if rival else tuner_identity(tuner),
        origin=Path(home).name if home else "",
        tuner=tuner,
        packed=plugins.pack(tuner, spelling),
        code=tuner_fingerprint(tuner),
        recipe=rival.recipe if rival else {},
    )
