"""Find the count in the state, name the units that hold it, and test whether they are used."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from probe.analysis.memory.directions import CountedPrefixes
from probe.analysis.memory.respondent import Respondent
from probe.analysis.memory.shifting import Trial, shifts_after, trials_among
from probe.automata.routes import Routes
from probe.automata.store import StoreMachine
from probe.models.sites import Site

MEMBERS = 150
DEEPEST = 20
FEWEST_PREFIXES = 30
TRIALS, FEWEST_TRIALS = 120, 10
CONTROLS = 10
USED, PAST_CONTROL = 0.7, 0.5
HOPELESS = 0.2
MOST_UNITS, MOST_SHOWN = 32, 3
NEARLY_AS_OFTEN = 0.9

Shifts = Sequence[int | None]


def share_wanting(shifts: Shifts, wanted: int | None = 1) -> float:
    """Of the trials, those in which the network wants so many more closing moves."""
    return Counter(shifts)[wanted] / len(shifts)


@dataclass(frozen=True)
class CountEdits:
    """What the network wanted after each edit, on trials that played no part in any choice."""

    added: Shifts
    subtracted: Shifts
    controls: Sequence[Shifts]
    in_units: Shifts
    """After adding in the named units alone."""

    @property
    def control(self) -> Shifts:
        return [shift for shifts in self.controls for shift in shifts]

    @property
    def is_used(self) -> bool:
        return share_wanting(self.added) >= max(USED, share_wanting(self.control) + PAST_CONTROL)


@dataclass(frozen=True)
class Count:
    sites: Sequence[str]
    explained: float
    untrained: float
    levels: np.ndarray
    values: dict[str, np.ndarray]
    """Of the first few units that are named, or else of those that change most with the count."""
    units: Sequence[str] = ()
    edits: CountEdits | None = None
    not_edited: str | None = None
    """Why there are no edits."""


def objection_to_states(respondent: Respondent) -> str | None:
    sites = respondent.run.network.sites
    if not sites.top():
        return "the model shows no state for each token"
    return None if sites.causal else "the model's states depend on later words too"


def located(
    respondent: Respondent, machine: StoreMachine, depth: int, rng: np.random.Generator
) -> Count | None:
    """On members up to `depth`. None if they are too few to fit anything to."""
    depth = min(depth, DEEPEST)
    routes = Routes(machine, depth + 2)
    drawn = (m for d in range(1, depth + 1) for m in routes.through(d, MEMBERS // depth, rng))
    members = list(filter(respondent.takes, dict.fromkeys(drawn)))
    prefixes = CountedPrefixes.of(machine, members, len(respondent.run.network.closing))
    if len(prefixes.rows) < FEWEST_PREFIXES:
        return None
    trials = trials_among(respondent, routes, members, TRIALS, rng)
    return _CountFinder(respondent, prefixes, trials, rng).count()


class _CountFinder:
    """Half of the trials choose the sites and units, and the other half test them."""

    def __init__(
        self,
        respondent: Respondent,
        prefixes: CountedPrefixes,
        trials: list[Trial],
        rng: np.random.Generator,
    ) -> None:
        self._respondent, self._prefixes, self._rng = respondent, prefixes, rng
        self._choosing, self._testing = trials[::2], trials[1::2]
        sites = respondent.run.network.sites
        layers = [sites.state_of(layer) for layer in sites.layers()]
        single = [site for layer in layers for site in layer]
        whole = [layer for layer in layers if len(layer) > 1 and _can_be_edited(layer)]
        self._groups = [[site] for site in single] + whole
        self._states = prefixes.states(respondent, single)

    def count(self) -> Count:
        if objection := self._objection():
            return replace(self._described(self._best_read(self._groups), []), not_edited=objection)
        editable = list(filter(_can_be_edited, self._groups))
        successes = [self._success(group, self._direction(group)) for group in editable]
        enough = NEARLY_AS_OFTEN * max(successes)
        group = next(g for g, success in zip(editable, successes, strict=True) if success >= enough)
        if max(successes) < HOPELESS:  # nothing works, so show where the count reads best
            group = self._best_read(editable)
        direction = self._direction(group)
        units = self._units(group, direction) if max(successes) >= USED else []
        states = self._states_of(group)
        controls = [self._prefixes.control(states, self._rng) for _ in range(CONTROLS)]
        edits = CountEdits(
            added=self._tested(group, direction),
            subtracted=self._tested(group, -direction),
            controls=[self._tested(group, control) for control in controls],
            in_units=self._tested(group, _only(direction, units)),
        )
        if not edits.is_used or share_wanting(edits.in_units) < USED:
            units = []
        return replace(self._described(group, units), edits=edits)

    def _best_read(self, groups: list[list[Site]]) -> list[Site]:
        return max(groups, key=lambda group: self._prefixes.explained(self._states_of(group)))

    def _objection(self) -> str | None:
        if self._respondent.is_language_model:
            return "a language model's acceptance is worked out from passes that take no edits"
        if not any(map(_can_be_edited, self._groups)):
            return "the model has no state that is known to be carried from one step to the next"
        if len(self._testing) < FEWEST_TRIALS:
            return "there are too few inputs on which one more in the store would show"
        return None

    def _units(self, group: list[Site], direction: np.ndarray) -> list[int]:
        """Of those that change most, the ones that the edit cannot do without."""
        enough = NEARLY_AS_OFTEN * self._success(group, direction)
        units = _largest(direction, MOST_UNITS)
        if self._success(group, _only(direction, units)) < enough:
            return []
        for unit in reversed(units):
            rest = [other for other in units if other != unit]
            if self._success(group, _only(direction, rest)) >= enough:
                units = rest
        return units

    def _described(self, group: list[Site], units: list[int]) -> Count:
        states, prefixes = self._states_of(group), self._prefixes
        untrained = prefixes.states(self._respondent, group, untrained=True)
        names = [
            f"{site.name}[{unit}]"
            for site in group
            for unit in range(self._states[site.name].shape[1])
        ]
        shown = units[:MOST_SHOWN] or _largest(self._direction(group), MOST_SHOWN)
        return Count(
            sites=[site.name for site in group],
            explained=prefixes.explained(states),
            untrained=prefixes.explained(np.hstack([untrained[site.name] for site in group])),
            levels=prefixes.levels,
            values={names[unit]: states[:, unit] for unit in shown},
            units=[names[unit] for unit in units],
        )

    def _states_of(self, group: list[Site]) -> np.ndarray:
        return np.hstack([self._states[site.name] for site in group])

    def _direction(self, group: list[Site]) -> np.ndarray:
        return self._prefixes.direction(self._states_of(group))

    def _success(self, group: list[Site], direction: np.ndarray) -> float:
        names = [site.name for site in group]
        return share_wanting(shifts_after(self._respondent, self._choosing, names, direction))

    def _tested(self, group: list[Site], direction: np.ndarray) -> Shifts:
        return shifts_after(
            self._respondent, self._testing, [site.name for site in group], direction
        )


def _can_be_edited(group: Sequence[Site]) -> bool:
    return all(site.carried and site.editable for site in group)


def _largest(direction: np.ndarray, count: int) -> list[int]:
    return np.argsort(-np.abs(direction), kind="stable")[:count].tolist()


def _only(direction: np.ndarray, units: Sequence[int]) -> np.ndarray:
    return direction * np.isin(np.arange(len(direction)), units)
