"""Numbers for readers, with no more digits than they deserve.

A figure that is null, or is not a number, reads as "unknown".
"""

import decimal
import math
from typing import TypeGuard

from bnrobust.results.common import USELESS_BOUND, Measures, Vector

UNKNOWN = "unknown"
NO_BOUND = "no useful bound"
_HUGE = 1e13
"""From here on, a figure is given with an exponent."""


def is_known(value: float | None) -> TypeGuard[float]:
    return value is not None and not math.isnan(value)


def fixed(value: float | None, decimals: int) -> str:
    """Give so many decimal places, or two significant digits of a huge figure."""
    if not is_known(value):
        return UNKNOWN
    if math.isinf(value):
        return "infinite" if value > 0 else "minus infinite"
    return f"{value:,.{decimals}f}" if abs(value) < _HUGE else f"{value:.1e}"


def short(value: float | None, digits: int = 2, up: bool = False) -> str:
    """Give so many significant digits. An upper bound is rounded `up`, so that it stays one."""
    if not is_known(value) or value == 0 or math.isinf(value):
        return fixed(value, 0)
    if abs(value) >= _HUGE:
        rounding = decimal.ROUND_CEILING if up else decimal.ROUND_HALF_EVEN
        return f"{decimal.Context(digits, rounding).create_decimal(str(value)):.{digits - 1}e}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    if up:
        # A power of ten overflows beyond 308 places.
        scale = 10.0 ** min(decimals, 308)
        value = math.ceil(value * scale * (1 - 1e-12)) / scale
    elif round(abs(value), decimals) >= 10.0 ** (digits - decimals):
        decimals = max(decimals - 1, 0)
    return f"{value:,.{decimals}f}" if decimals <= 6 else f"{value:.{digits - 1}e}"


def percent(probability: float | None, error: float = 0.0) -> str:
    """Give a percentage. A probability that is neither 0 nor 1 never reads as 0% or 100%."""
    if not is_known(probability):
        return UNKNOWN
    if probability == 0 or probability > 1 - 1e-13:
        return f"{probability:.0%}"
    if error > 0.004 and 0.01 < probability < 0.99:
        return f"{probability:.0%}"
    if probability > 0.9995:
        return ">99.9%"
    if probability < 1e-8:
        return "<0.000001%"
    return f"{probability:.1%}" if probability >= 0.001 else f"{short(100 * probability, 1)}%"


def told_apart(first: float, second: float, error: float = 0.0) -> tuple[str, str]:
    """Give two percentages, with more digits if the usual ones would make them look the same."""
    texts = percent(first, error), percent(second, error)
    for digits in range(2, 7):
        if texts[0] == texts[1]:
            texts = f"{short(100 * first, digits)}%", f"{short(100 * second, digits)}%"
    return texts


def points(difference: float | None, up: bool = False) -> str:
    """Give a difference of probabilities in percentage points, with the unit."""
    if not is_known(difference):
        return "an unknown amount"
    text = short(100 * difference, up=up)
    if "." in text and "e" not in text:
        text = text.rstrip("0").rstrip(".")
    return "1 point" if text == "1" else f"{text} points"


def difference(value: float, error: float = 0.0) -> str:
    """Give a signed difference of probabilities in points, without the unit."""
    size = 100 * abs(value)
    text = short(size, 2) if size < 1 else fixed(size, 0 if error > 0.004 else 1)
    return text if not value else f"{'+' if value > 0 else '-'}{text}"


def in_units(value: float) -> str:
    """Give a probability or a difference as a plain number, with the digits of `percent`."""
    return fixed(value, 3) if abs(value) >= 0.001 else short(value, 2)


def outward(ends: tuple[float, float]) -> tuple[float, float]:
    """Round the ends of a bound away from each other, to the digits that are shown of them."""

    def unit(value: float) -> float:
        return min(10.0 ** math.floor(math.log10(abs(value))), 0.001) if value else 1.0

    low, high = ends
    return math.floor(low / unit(low)) * unit(low), math.ceil(high / unit(high)) * unit(high)


def in_points(difference: float | None, error: float | None = None) -> str:
    """Give a difference for a column headed "points". One within its error is an upper limit."""
    if not is_known(difference):
        return UNKNOWN
    if error and difference < 3 * error:
        return f"<{short(100 * (difference + 2 * error), 1, up=True)}"
    rough = error and difference < 15 * error
    return short(100 * difference, 1 if rough else 2)


def fraction(value: float | None, up: bool = False) -> str:
    """Give a figure from 0 to 1, such as a distance."""
    if not is_known(value):
        return UNKNOWN
    if value >= 1 or (up and value > 0.99):
        return "1"
    return ">0.99" if value >= 0.995 else short(value, up=up)


def limits(low: float, high: float) -> str:
    """Give what is known of a figure from 0 to 1 that is only bounded."""
    if low > USELESS_BOUND:
        return ">0.99"
    if high > USELESS_BOUND:
        return f"at least {rounded_down(low, 2)}" if low else UNKNOWN
    top = fraction(high, up=True)
    return f"{fraction(low)} to {top}" if low else f"at most {top}" if high else "0"


def limits_in_points(low: float, high: float) -> str:
    """Give the same for a column headed "points"."""
    least = rounded_down(100 * low, 2) if low else ""
    if high > USELESS_BOUND >= low:
        return f"{f'at least {least}' if low else UNKNOWN} ({NO_BOUND})"
    if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-12):
        return short(100 * round(high, 12))
    top = short(100 * high, up=True)
    return f"{least} to {top}" if low else f"at most {top}"


def lacks_bound(measures: Measures) -> bool:
    """Tell whether a distance has neither a figure nor a useful bound."""
    low = measures.interval[0] if measures.interval else 0.0
    return measures.distance is None and low <= USELESS_BOUND < measures.bound


def if_unbounded(measures: Measures) -> str:
    """Give the sentence that must follow such a distance."""
    return "No useful bound on it was found." if lacks_bound(measures) else ""


def telling_distance(measures: Measures) -> float:
    """Give the bound by which to rank a part, or if that is useless the least that it reaches."""
    if measures.bound <= USELESS_BOUND:
        return measures.bound
    return measures.interval[0] if measures.interval else 0.0


def bound(value: float, measures: Measures) -> str:
    """Give one of the bounds on a distance. Beside a figure for that, even 1 misleads nobody."""
    if measures.distance is None and value > USELESS_BOUND:
        return NO_BOUND
    return fraction(value, up=True)


def distance(measures: Measures) -> str:
    """Give the distance, with its interval if it is sampled, or else what limits it."""
    value = measures.distance
    if not is_known(value):
        return limits(*measures.interval or (0.0, measures.bound))
    if measures.interval is None or measures.basis == "exact":
        return fraction(value)
    low, high = measures.interval
    if measures.basis == "estimate" and low >= 0.99:
        return ">0.99"
    width = max(high - low, 1e-6)
    decimals = max(2, -math.floor(math.log10(width)))
    scale = 10**decimals
    low = math.floor(low * scale) / scale
    high = math.ceil(high * scale) / scale
    return f"{value:.{decimals}f} [{low:.{decimals}f}, {high:.{decimals}f}]"


def records(need: int | None) -> str:
    """Give a simulated number of records, rounded up to two digits. Null means never."""
    if need is None:
        return "never"
    unit = 10 ** max(len(str(need)) - 2, 0)
    return fixed(math.ceil(need / unit) * unit, 0)


def rounded_down(value: float, digits: int = 3) -> str:
    """Give so many significant digits of a positive number, never above it."""
    unit = 10.0 ** (math.floor(math.log10(value)) + 1 - digits)
    return short(math.floor(value / unit) * unit, digits)


def with_error(value: float, error: float | None) -> str:
    """Give a figure to the first digit of its standard error, if it has one."""
    if not error:
        return fixed(value, 2)
    decimals = min(max(-math.floor(math.log10(error)), 0), 6) if math.isfinite(error) else 0
    return f"{fixed(value, decimals)} ± {fixed(error, decimals)}"


def counts(values: Vector | None) -> str:
    """Give a row's counts or pseudo-counts for a table, or a blank if it has none."""
    return " ".join(f"{value:.4g}" for value in values or ())


def counts_in_text(values: Vector) -> str:
    """Give pseudo-counts to three digits, parted by commas."""
    return ", ".join(short(value, 3) for value in values)
