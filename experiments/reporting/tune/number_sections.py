"""The page's sections on numbers: predictions, residuals and the forecast."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from svmtune.evaluation.data.wording import counted, quoted
from svmtune.experiments.model.intervals import LEVEL
from svmtune.experiments.model.prediction import predict_table
from svmtune.experiments.model.workflow import Tuning
from svmtune.experiments.reporting.page import Block, Chart, Section
from svmtune.experiments.reporting.style import COLOURS, COLUMN, GREY, PAGE, PALE, short_labels
from svmtune.experiments.reporting.tune.regression import lines

_MOST_DOTS = 3000
_MOST_TIMES = 500


def sections(tuning: Tuning) -> list[Section]:
    tuned, target = tuning.tuned, short_labels([tuning.dataset.target], 30)[0]
    shown = np.random.default_rng(0).permutation(len(tuned.rows))[:_MOST_DOTS]
    shown = shown[np.argsort(tuned.values[shown])]
    predicted, actual = tuned.values[shown], tuned.truth[shown]
    rows = "held-out rows" if len(shown) == len(tuned.rows) else f"{len(shown):,} held-out rows"
    reach = tuning.details.conformal.ends(predicted, LEVEL)[1] - predicted
    errors: list[Block] = [
        *lines(tuning),
        Chart(
            "predicted",
            f"Predicted against actual values, for {rows}.",
            partial(_draw_predicted, predicted, actual, target),
            (COLUMN, 3.2),
        ),
        Chart(
            "residuals",
            f"Residuals of the same rows. The band is the {LEVEL:.0%} prediction interval.",
            partial(_draw_residuals, predicted, actual, reach, target),
        ),
    ]
    return [Section("Forecast", _forecast(tuning, target)), Section("Errors", errors)]


def _forecast(tuning: Tuning, target: str) -> list[Block]:
    dataset, tuned = tuning.dataset, tuning.tuned
    if not dataset.horizon:
        return []
    past = dataset.ids.assign(actual=dataset.y)
    past["prediction"] = pd.Series(tuned.values).groupby(tuned.rows).mean()
    table, which = pd.concat([past, predict_table(tuning.model, None)]), ""
    if column := dataset.layout["forecast"]["series_column"]:
        longest = past[column].mode()[0]
        table, which = table[table[column] == longest], f" of {quoted(longest)}"
    caption = (
        f"The series{which}, and its forecasts from {counted(dataset.horizon, 'row')} before, by "
        f"models that saw only the past. Those beyond the end have their {LEVEL:.0%} intervals."
    )
    draw = partial(_draw_forecast, table.tail(_MOST_TIMES), dataset.ids.columns[-1], target)
    return [Chart("forecast", caption, draw, (PAGE, 2.6))]


def _draw_forecast(table: pd.DataFrame, time: str, target: str, figure: Figure) -> None:
    axes, places = figure.subplots(), np.arange(len(table))
    is_ahead, forecasts = table["actual"].isna().to_numpy(), table["prediction"].to_numpy()
    axes.plot(places, table["actual"], color=GREY, label="actual")
    axes.plot(places[~is_ahead], forecasts[~is_ahead], color=COLOURS[0], label="held-out forecast")
    reach = np.nan_to_num(table["upper"].to_numpy() - forecasts, posinf=0)[is_ahead]
    style: Any = {"fmt": "o", "color": COLOURS[1], "markersize": 2.5, "elinewidth": 0.6}
    axes.errorbar(places[is_ahead], forecasts[is_ahead], reach, label="to come", **style)
    ticks = np.linspace(0, len(table) - 1, 6).astype(int)
    axes.set_xticks(ticks, table[time].iloc[ticks].map(str))
    axes.set(xlabel=short_labels([time], 30)[0], ylabel=target)
    figure.legend(loc="outside upper center", ncols=3)


def _dots(count: int) -> dict[str, Any]:
    return {"markersize": 3 if count <= 500 else 1.8, "alpha": 0.6, "markeredgewidth": 0}


def _draw_predicted(predicted: np.ndarray, actual: np.ndarray, target: str, figure: Figure) -> None:
    axes = figure.subplots()
    ends = [min(predicted.min(), actual.min()), max(predicted.max(), actual.max())]
    axes.plot(ends, ends, ":", color=GREY)
    axes.plot(actual, predicted, "o", color=COLOURS[0], **_dots(len(actual)))
    axes.locator_params(nbins=5)
    axes.set(xlabel=f"actual {target}", ylabel=f"predicted {target}", aspect="equal")


def _draw_residuals(
    predicted: np.ndarray, actual: np.ndarray, reach: np.ndarray, target: str, figure: Figure
) -> None:
    axes = figure.subplots()
    if np.isfinite(reach).all():
        axes.fill_between(predicted, -reach, reach, color=PALE, linewidth=0)
    axes.axhline(0, color=GREY, linestyle=":")
    axes.plot(predicted, actual - predicted, "o", color=COLOURS[0], **_dots(len(actual)))
    axes.locator_params(nbins=5)
    axes.set(xlabel=f"predicted {target}", ylabel="actual − predicted")
