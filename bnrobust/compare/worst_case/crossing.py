"""Where a rising value that is only known by sampling gets to a level."""

from collections.abc import Callable

from bnrobust.compare.queries.distributions import Figure
from bnrobust.compare.worst_case.search import Unconfirmed

_TRIALS = 7


def crossing(
    value_at: Callable[[float], Figure], now: float, level: float, guess: float, most: float
) -> tuple[Figure, float] | None:
    """Where a sampled value that is `now` at 0 gets to the level by `most`, and its value there.

    Each trial is where a line through the nearest two on either side would cross. If one cannot be
    sampled, a nearer one is tried, and `Unconfirmed` is raised unless that gets there.
    """
    short = 0.0, Figure.exact(now)
    enough = None
    failure = None
    place = min(guess, most)
    for trial in range(_TRIALS):
        try:
            found = value_at(place)
        except Unconfirmed as cause:
            if enough or failure:
                break
            failure = cause
            place = most = short[0] + (place - short[0]) / 3
            continue
        if found.value >= level:
            enough = place, found
        elif place >= most:
            break
        else:
            short = place, found
        if enough is None:
            gained = max((found.value - now) / (level - now), 0.25)
            place = most if trial >= _TRIALS - 3 else min(1.1 * place / gained, most)
            continue
        per_value = (enough[0] - short[0]) / (enough[1].value - short[1].value)
        place = short[0] + (level - short[1].value) * per_value
        if abs(found.value - level) <= 2 * found.error + 0.005 * (level - now):
            return _with_error(place, enough, now), level
    if enough:
        # The value may jump, as when another mode takes over, so only a trial itself will do.
        return _with_error(enough[0], enough, now), enough[1].value
    if failure:
        raise failure
    return None


def _with_error(place: float, trial: tuple[float, Figure], now: float) -> Figure:
    """The whole rise gives a steadier slope than two near values that both have noise."""
    end, found = trial
    return Figure(place, place + (found.replicates - found.value) * end / (found.value - now))
