"""The grammar of procedure names, which extends those of Wainer and Cawley (2017)."""

import re
from dataclasses import dataclass

NAMED_PROCEDURES = {
    "kf2": "2-fold cross-validation",
    "kf3": "3-fold cross-validation",
    "kf5": "5-fold cross-validation",
    "kf5bis": "5-fold cross-validation, with other folds than kf5",
    "kf10": "10-fold cross-validation",
    "2xkf5": "5-fold cross-validation, twice",
    "2xkf10": "10-fold cross-validation, twice",
    "5xboot": "5 bootstrap samples, each validated on the rows left out",
    "10xboot": "10 bootstrap samples",
    "20xboot": "20 bootstrap samples",
    "80/20": "train on 80% of the rows, validate on 20%",
    "20/80": "train on 20%, validate on 80%",
    "20/20": "train on 20%, validate on another 20%",
    "5x20/20": "20/20, five times",
    "20/10": "train on 20%, validate on 10%",
    "10/10": "train on 10%, validate on another 10%",
    "5x10/10": "10/10, five times",
    "invkf5": "train on one of 5 folds, validate on the other four",
    "resub": "train and validate on all rows",
    "loo": "leave one row, or one group, out",
}
PROCEDURES_IN_TIME = {
    "blocked5": "5 folds, each one stretch of time",
    "forward5": "5 splits that train on the past and validate on what follows",
    "forward5gap10": "the same, without the 10 times before each validation part",
}

_GRAMMAR = re.compile(
    r"(?:(?P<repeats>[0-9]{1,6})x)?"
    r"(?:(?P<kind>kf|invkf)(?P<folds>[0-9]{1,6})|(?P<boot>boot)"
    r"|(?P<train>[0-9]{1,2})/(?P<validation>[0-9]{1,2}))"
    r"(?P<bis>bis)?"
)
_IN_TIME = re.compile(r"(blocked|forward)([0-9]{1,6})(?:gap([0-9]{1,9}))?")


class UnsuitableProcedure(ValueError):
    """A valid procedure cannot run on this data set. The message gives the reason."""


@dataclass(frozen=True)
class Procedure:
    """A parsed name. `kind` is kf, invkf, boot, holdout, resub, loo, blocked or forward."""

    name: str
    kind: str
    repeats: int = 1
    folds: int = 1
    train_percent: int = 0
    validation_percent: int = 0
    gap: int = 0


def check_procedure(name: str) -> Procedure:
    """Parse a procedure's name, or raise a ValueError that says what is allowed."""
    text = name.strip().lower()
    if text in ("resub", "loo"):
        return Procedure(text, text)
    if in_time := _IN_TIME.fullmatch(text):
        kind, folds, gap = in_time.groups("0")
        if int(folds) < (fewest := 2 if kind == "blocked" else 1):
            raise ValueError(f"the procedure {name!r} needs at least {fewest} folds")
        return Procedure(text, kind, folds=int(folds), gap=int(gap))
    match = _GRAMMAR.fullmatch(text)
    if match is None:
        raise ValueError(
            f"unknown resampling procedure {name!r}. Use kfK (such as kf5), invkfK, "
            "TRAIN/VALIDATION in percent (80/20) or boot, each with an optional number of "
            "repeats in front (2xkf5, 10xboot); resub or loo; or, in time, blockedK or "
            "forwardK, each with an optional gap (forward5gap10)."
        )
    repeats = int(match["repeats"] or 1)
    if repeats < 1:
        raise ValueError(f"the procedure {name!r} must be repeated at least once")
    if match["boot"]:
        return Procedure(text, "boot", repeats)
    if match["kind"]:
        if int(match["folds"]) < 2:
            raise ValueError(f"the procedure {name!r} needs at least 2 folds")
        return Procedure(text, match["kind"], repeats, folds=int(match["folds"]))
    train, validation = int(match["train"]), int(match["validation"])
    if min(train, validation) < 1 or train + validation > 100:
        raise ValueError(
            f"the two percentages of {name!r} must be at least 1 and add up to at most 100"
        )
    return Procedure(text, "holdout", repeats, train_percent=train, validation_percent=validation)
