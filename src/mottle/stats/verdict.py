"""A screen's result in words that need no statistics."""

import math
from decimal import MIN_EMIN, Context, Decimal
from typing import TYPE_CHECKING

from mottle.stats.selection import Selection

if TYPE_CHECKING:
    from mottle.stats.result import Screening

_SMALLEST = 1e-300


def describe(result: Screening) -> str:
    unequal = result.null == "margins" and result.rows_differ
    if unequal and not result.significant and result.target is None:
        return (
            "The columns rise and fall together, because some rows say yes far more often than "
            f"others. Beyond that shared tendency no pair stands out ({_evidence(result)}), so "
            "look at the rows' totals and not at single pairs."
        )
    sentences = _found(result) if result.significant else _nothing_found(result)
    if result.null == "margins":
        sentences.append(
            "Some rows say yes far more often than others, which alone makes columns look "
            "related, so only what goes beyond that was counted."
            if unequal
            else "Each row's number of yeses was taken as given."
        )
    return " ".join(sentences)


def _nothing_found(result: Screening) -> list[str]:
    if result.target is None:
        claim = "No two columns go together"
        advice = "Do not read meaning into the top pairs; weak links would need more rows to show."
    else:
        claim = f"No column predicts {result.target}"
        advice = "A model fitted to them is likely to learn noise; get more rows or other columns."
    return [f"{claim} more clearly than chance would explain ({_evidence(result)}).", advice]


def _found(result: Screening) -> list[str]:
    pairs, best = result.pairs, result.pairs.head(1).to_dict("records")[0]
    sure, likely = (int((pairs[rate] <= result.alpha).sum()) for rate in ("p_family", "q_value"))
    cut_short = len(pairs) < result.tests
    if result.target is None:
        claim = "1 pair of columns is" if sure == 1 else f"{sure:,} pairs of columns are"
        claim += " related"
    else:
        count = result.predictors
        claim = "1 column predicts" if count == 1 else f"{count:,} columns predict"
        claim += f" {result.target}"
    only = "only " if best["both"] < best["expected"] else ""
    sentences = [
        f"{'At least ' if cut_short and sure == len(pairs) else ''}{claim} beyond chance.",
        f"The clearest: {best['first']} and {best['second']} are together in {only}"
        f"{best['both']:,} rows, where chance gives about {count_text(best['expected'])} "
        f"({_evidence(result)}).",
    ]
    if likely > sure:
        sentences.append(
            f"The top {likely:,} pairs are worth a look if you accept that about "
            f"{100 * result.alpha:g}% of them are flukes."
        )
    return [*sentences, _advice(result.selection)]


def _advice(selection: Selection | None) -> str:
    if selection is None:
        return "That shows association, not cause."
    guessing = f"{selection.baseline:.1%} for always guessing the commonest category"
    if not selection.columns:
        return f"Yet no single column does better than {guessing}."
    return (
        f"Using {', '.join(map(str, selection.columns))} gets {selection.rates[-1]:.1%} of rows "
        f"right, against {guessing}; expect somewhat less on new rows."
    )


def _evidence(result: Screening) -> str:
    at_floor = result.draws and result.p_value <= 1 / (result.draws + 1)
    relation = "" if result.p_value < _SMALLEST else "<= " if at_floor else "= "
    tests = f", allowing for all {result.tests:,} tests" if result.tests > 1 else ""
    return f"p {relation}{rate_text(result.p_value)}{tests}"


def rate_text(value: float) -> str:
    return f"< {_SMALLEST}" if value < _SMALLEST else f"{value:.2g}"


def log_p_text(log_p: float) -> str:
    if log_p > math.log(_SMALLEST):
        return rate_text(math.exp(log_p))
    return f"{Decimal(log_p).exp(Context(prec=2, Emin=MIN_EMIN)):g}"


def count_text(count: float) -> str:
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"
