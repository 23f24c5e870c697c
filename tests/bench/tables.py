"""Figures with their noise, as Markdown."""
import statistics


class Figure:
    """The median of some rounds. Its noise is half the distance between their quartiles."""

    def __init__(self, rounds):
        rounds = list(rounds)
        self.value = statistics.median(rounds)
        low, _, high = statistics.quantiles(rounds, method="inclusive")
        self.noise = (high - low) / 2

    def __format__(self, spec):
        return f"{self.value:{spec}} ± {self.noise:{spec.lstrip('+')}}"

    def over(self, other):
        """The ratio, unless the divisor is lost in its noise or nothing was added."""
        is_sound = other.value > 2 * other.noise and self.value > 0
        return f"{self.value / other.value:.2f}" if is_sound else "(noise)"


def interleaved(measures, rounds):
    """Calls each in every round, starting with another each time. Returns name to results."""
    names = list(measures)
    results = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(measures[name]())
    return results


def table(heading, rows):
    lines = [heading, ["---"] + ["---:"] * (len(heading) - 1), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
