"""Who is who from frame to frame, and who gets which number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.vision.boxes import Box, area, around, region, share_within, similarity
from core.vision.hints import Hint
from core.vision.looks import Wanted, divide, likeness, look_of
from core.vision.silhouette import Silhouette

MOST_PEOPLE = 8
_PATIENCE = 1.5  # Seconds for which somebody who is out of sight is expected back where they were heading.
_SETTLED = 0.3  # Seconds in view, after which a figure is no longer taken for a stray piece of another.
_LONGEST_OVERLAP = 3.0  # Seconds.
_STUDY_GAP = 0.1  # Seconds between looks at a person's colours.
_LONGEST_PASSING = 3.0  # Seconds.
_SAME_LOOK, _MIRRORED = 0.75, 0.6
_HIDDEN, _SWOLLEN = 0.6, 1.15  # Of a person's usual area.
_OUTSHINES, _DWARFS = 1.6, 2.3  # Ratios of prominence.


@dataclass(eq=False)
class Person:
    """`figure` is as last `seen`. The `box` moves at `speed`, in pixels a second to the right."""

    figure: Silhouette
    look: np.ndarray
    born: float
    seen: float
    first_box: Box
    box: Box
    usual_area: float
    speed: float = 0.0
    alone: float = -math.inf  # When they were last seen apart from everybody else.
    studied: float = -math.inf
    lively: bool = False  # Whether anything in them has ever moved. A coat on a hook may look like a person.
    trouble: Hint | None = None
    met: set["Person"] = field(default_factory=set)
    _luma: tuple[Box, np.ndarray] | None = None

    @property
    def settled(self) -> bool:
        return self.seen - self.born >= _SETTLED

    def expected(self, time: float) -> Box:
        left, top, right, bottom = self.box
        step = round(self.speed * (time - self.seen))
        return max(left + step, 0), top, min(right + step, self.figure.lens.width), bottom

    def claim(self, figure: Silhouette, time: float) -> float:
        """From 0 to 1, how well a figure lies where this person should be."""
        size = (figure.lens.height, figure.lens.width)
        return similarity(around(self.expected(time), 0.1, size), around(figure.box, 0.1, size))

    def see(self, time: float, figure: Silhouette, picture: np.ndarray, among_others: bool) -> None:
        gap, box, expected = time - self.seen, figure.box, self.expected(time)
        miss = (box[0] + box[2] - expected[0] - expected[2]) / 2
        shrunk = figure.area < _HIDDEN * self.usual_area and not figure.cut_off()
        self.figure, self.seen = figure, time
        self.trouble = Hint.OVERLAP if among_others else Hint.HIDDEN if shrunk else None
        if not among_others:
            self.usual_area += (figure.area - self.usual_area) * min(gap / (1.5 if shrunk else 0.7), 1)
            self.alone = time
        if self.trouble:  # What shows of them says little, so they mostly carry on as they were.
            step = round(miss * min(gap / 0.2, 1))
            self.box = expected[0] + step, expected[1], expected[2] + step, expected[3]
            return
        self.box, self.speed = box, self.speed + miss / (gap + 0.25)
        if time - self.studied >= _STUDY_GAP:
            self._study(time, picture)

    def _study(self, time: float, picture: np.ndarray) -> None:
        self.look += (0.1 if self.settled else 0.5) * (look_of(self.figure, picture) - self.look)
        self.studied = time
        if not self.lively:
            box, before = self._luma = self._luma or (self.box, picture[0][region(self.box)].copy())
            now = picture[0][region(box)].astype(np.float32)
            stirred = np.abs(now * (before.mean() / max(now.mean(), 1)) - before) > 20
            self.lively = bool(stirred.mean() > 0.02)


class Roster:
    """Follows everybody, and numbers up to `count` of them. Number 0 is kept for the main person.

    That is whoever was picked, or has the `wanted` look, or else is largest.
    """

    def __init__(self, count: int) -> None:
        self.people: list[Person] = []
        self.wanted: Wanted | None = None
        self._holders: list[Person | None] = [None] * count  # The last to have had each number.
        self.picked: Person | None = None
        self._asked: tuple[float, float] | None = None
        self._outshone: float | None = None

    def expected(self, time: float) -> list[Box]:
        return [box for person in self.people if area(box := person.expected(time))]

    @property
    def vacancies(self) -> int:
        return len(self._holders) - len(self.numbered())

    def satisfies(self, person: Person) -> bool:
        """Whether this may be who is wanted, rather than a coat on a hook or a small image in a mirror."""
        if self.wanted is None:
            return person.lively
        known = person.lively or likeness(self.wanted.look, person.look) > _SAME_LOOK
        return known and person.usual_area**0.5 > self.wanted.size / 2

    def numbered(self) -> list[Person]:
        return [person for person in self._holders if person in self.people and person]

    def update(self, time: float, figures: Sequence[Silhouette], picture: np.ndarray) -> dict[int, Person]:
        """The numbered people who are in this picture."""
        self._follow(time, figures, picture)
        self.people = [person for person in self.people if not self._is_gone(person, time)]
        present = [person for person in self.people if person.seen == time]
        if self._asked:
            self._pick(present, *self._asked)
        if present and present != self._holders[:1]:
            self._number(time, present)
        else:
            self._outshone = None
        return {n: person for n, person in enumerate(self._holders) if person and person.seen == time}

    def ask_for(self, u: float, v: float) -> None:
        """Pick whoever is at a pixel of the next picture, or close to it."""
        self._asked = u, v

    def wait_for(self, person: Person) -> None:
        """Give number 0 only to somebody who looks like this."""
        self.picked, self.wanted = person, Wanted(person.look, person.usual_area**0.5)

    def _pick(self, present: list[Person], u: float, v: float) -> None:
        def distance(person: Person) -> float:
            rows, columns = np.nonzero(person.figure.mask)
            return np.hypot(columns + person.figure.left - u, rows + person.figure.top - v).min()

        self._asked, nearest = None, min(present, key=distance, default=None)
        if nearest and distance(nearest) < 0.25 * len(nearest.figure.mask):
            self._promote(nearest)
            self.wait_for(nearest)

    def _follow(self, time: float, figures: Sequence[Silhouette], picture: np.ndarray) -> None:
        looks = {f: look_of(f, picture) for f in figures} if len(self.people) * len(figures) > 1 else {}
        claims = [
            (
                claim**0.5 * (1 + person.settled) * (likeness(person.look, looks[f]) ** 3 if looks else 1),
                person,
                f,
            )
            for person in self.people
            for f in figures
            if (claim := person.claim(f, time)) > 0.03
        ]
        owners: dict[Silhouette, list[Person]] = {}
        left_over = list(self.people)
        for _, person, figure in sorted(claims, key=lambda claim: -claim[0]):
            if person in left_over and figure not in owners:
                owners[figure] = [person]
                left_over.remove(person)
        for person in left_over:
            host = max(owners, key=lambda f: share_within(person.expected(time), f.box), default=None)
            if host and share_within(person.expected(time), host.box) > 0.5:
                if not person.settled:
                    self.people.remove(person)
                elif host.area > _SWOLLEN * max(person.usual_area, owners[host][0].usual_area):
                    owners[host].append(person)

        for figure, sharing in owners.items():
            if len(sharing) == 1:
                sharing[0].see(time, figure, picture, among_others=False)
                continue
            parts = divide(figure, picture, [(person.look, person.expected(time)) for person in sharing])
            for person, part in zip(sharing, parts, strict=True):
                if part and part.area > 0.25 * person.usual_area and len(part.mask) >= 20:
                    person.see(
                        time, replace(part, camera_moves=figure.camera_moves), picture, among_others=True
                    )
        for figure in figures:
            if figure not in owners and len(self.people) < 2 * MOST_PEOPLE:
                self.people.append(
                    Person(figure, look_of(figure, picture), time, time, figure.box, figure.box, figure.area)
                )
                self.people[-1].see(time, figure, picture, among_others=False)

    def _is_gone(self, person: Person, time: float) -> bool:
        patience = _PATIENCE if person.settled else 0.15
        in_view = person.seen == time or area(person.expected(time))
        return time - person.seen > patience or time - person.alone > _LONGEST_OVERLAP or not in_view

    def _number(self, time: float, present: list[Person]) -> None:
        for person in present:
            if person.settled:
                person.met = {other for other in self.people if other.settled} | (
                    person.met & {*self._holders}
                )
        for person in sorted(present, key=self._prominence, reverse=True):
            if person not in self._holders and (number := self._free_number(time, person)) is not None:
                self._holders[number] = person

        self._challenge(time, max(present, key=self._prominence))

    def _challenge(self, time: float, rival: Person) -> None:
        main = self._holders[0]
        if main is None or main not in self.people or main is self.picked:
            return
        lead = self._prominence(rival) / self._prominence(main)
        if lead < _OUTSHINES:
            self._outshone = None
            return
        self._outshone = time if self._outshone is None else self._outshone
        # The longer somebody has been the main person, the longer a passer-by must stay to take over.
        # Nobody waits for furniture, for a stranger to the clip, or for their own image in a mirror.
        mirrored = lead > _DWARFS and likeness(main.look, rival.look) > _MIRRORED
        earned = main.lively and self.wanted is None and not mirrored
        if time - self._outshone >= earned * min(self._outshone - main.born, _LONGEST_PASSING):
            self._promote(rival)

    def _free_number(self, time: float, person: Person) -> int | None:
        """Their own from before, or else a new one, or else the one that has been free longest."""
        free = {
            number: last
            for number, last in enumerate(self._holders)
            if last is None
            or (last not in self.people and (last not in person.met or time - last.seen > 2 * _PATIENCE))
            or (last.seen < person.born and likeness(last.look, person.look) > _SAME_LOOK)
        }
        if self.picked and likeness(self.picked.look, person.look) < _SAME_LOOK:
            free.pop(0, None)

        def preference(number: int) -> tuple[float, ...]:
            if (last := free[number]) is None:
                return 1, -number
            alike = likeness(last.look, person.look)
            return (2, alike) if alike > _SAME_LOOK or not last.settled else (0, -last.seen)

        number = max(free, key=preference, default=None)
        if number is not None and (last := free[number]) in self.people and last:
            self.people.remove(last)
        if number == 0 and self.picked:
            self.picked = person
        return number

    def _prominence(self, person: Person) -> float:
        size = max(person.usual_area, person.figure.area) ** 0.5
        if self.wanted:
            return min(size, 1.2 * self.wanted.size) * likeness(self.wanted.look, person.look) ** 4
        return size if person.lively or not person.settled else 0.4 * size

    def _promote(self, person: Person) -> None:
        if person in self._holders:
            self._holders[self._holders.index(person)] = self._holders[0]
        self._holders[0], self._outshone = person, None
