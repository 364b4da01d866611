"""Where a rising value that is only known by sampling gets to a level."""

from collections.abc import Callable

from bnrobust.compare.queries.distributions import Figure

_TRIALS = 7


def crossing(
    value_at: Callable[[float], Figure], now: float, level: float, guess: float, most: float
) -> tuple[Figure, float] | None:
    """Where a sampled value that is `now` at 0 gets to the level by `most`, and its value there.

    Each trial is where a line through the nearest two on either side would cross.
    """
    short = 0.0, Figure.exact(now)
    enough = None
    place = min(guess, most)
    for trial in range(_TRIALS):
        found = value_at(place)
        if found.value >= level:
            enough = place, found
        elif place >= most:
            return None
        else:
            short = place, found
        if enough is None:
            gained = max((found.value - now) / (level - now), 0.25)
            place = most if trial >= _TRIALS - 3 else min(1.1 * place / gained, most)
            continue
        per_value = (enough[0] - short[0]) / (enough[1].value - short[1].value)
        place = short[0] + (level - short[1].value) * per_value
        if abs(found.value - level) <= 2 * found.error + 0.005 * (level - now):
            reached = level
            break
    else:
        # The value may jump, as when another mode takes over, so only a trial itself will do.
        assert enough is not None
        place = enough[0]
        reached = enough[1].value
    # The whole rise gives a steadier slope than two near values that both have noise.
    slope = enough[0] / (enough[1].value - now)
    return Figure(place, place + (found.replicates - found.value) * slope), reached
