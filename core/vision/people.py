"""Who is who from frame to frame, and who gets which number."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.vision.boxes import Box, area, share_within
from core.vision.looks import Wanted, divide, likeness, look_of
from core.vision.person import Person
from core.vision.silhouette import Silhouette

MOST_PEOPLE = 8
_PATIENCE = 1.5  # Seconds for which somebody who is out of sight is expected back where they were heading.
_LONGEST_OVERLAP = 3.0  # Seconds.
_LONGEST_PASSING = 3.0  # Seconds.
_SAME_LOOK, _MIRRORED = 0.75, 0.6
_SWOLLEN = 1.15  # Of a person's usual area.
_OUTSHINES, _DWARFS = 1.6, 2.3  # Ratios of prominence.


class Roster:
    """Follows everybody, and numbers up to `count` of them. Number 0 is kept for the main person.

    That is whoever was picked, or has the `wanted` look, or else is largest.
    """

    def __init__(self, count: int) -> None:
        self.people: list[Person] = []
        self.wanted: Wanted | None = None
        self._holders: list[Person | None] = [None] * count  # The last to have had each number.
        self.picked: Person | None = None
        self.asked: tuple[float, float] | None = None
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
        known = person.lively or self._suits(person) > _SAME_LOOK
        return known and person.usual_area**0.5 > self.wanted.size / 2

    def numbered(self) -> list[Person]:
        return [person for person in self._holders if person in self.people and person]

    def update(self, time: float, figures: Sequence[Silhouette], picture: np.ndarray) -> dict[int, Person]:
        """The numbered people who are in this picture."""
        self._follow(time, figures, picture)
        for person in [person for person in self.people if self._is_gone(person, time)]:
            self._forget(person)
        present = [person for person in self.people if person.seen == time]
        if self.asked:
            self._pick(present, *self.asked)
        if present and present != self._holders[:1]:
            self._number(time, present)
        else:
            self._outshone = None
        return {n: person for n, person in enumerate(self._holders) if person and person.seen == time}

    def ask_for(self, u: float, v: float) -> None:
        """Pick whoever is at a pixel of the next picture, or close to it."""
        self.asked = u, v

    def wait_for(self, person: Person) -> None:
        """Give number 0 only to somebody who looks like this."""
        self.picked, self.wanted = person, Wanted(person.look, person.usual_area**0.5)

    def _pick(self, present: list[Person], u: float, v: float) -> None:
        def distance(person: Person) -> float:
            rows, columns = np.nonzero(person.figure.mask)
            return np.hypot(columns + person.figure.left - u, rows + person.figure.top - v).min()

        self.asked, nearest = None, min(present, key=distance, default=None)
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
                    self._forget(person)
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

    def _forget(self, person: Person) -> None:
        self.people.remove(person)
        person.met.clear()  # Or a long run would hold on to everybody who ever passed.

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
        if lead < _OUTSHINES or (rival in self._holders and main.settled and main.lively):
            self._outshone = None
            return
        self._outshone = time if self._outshone is None else self._outshone
        # The longer somebody has been the main person, the longer a passer-by must stay to take over.
        # Nobody waits for furniture, for a stranger to the clip, or for their own image in a mirror.
        mirrored = lead > _DWARFS and likeness(main.look, rival.look) > _MIRRORED
        earned = main.lively and self._suits(main) > _SAME_LOOK and not mirrored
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
                return 1, -number if number or self._suits(person) > _SAME_LOOK else -MOST_PEOPLE
            alike = likeness(last.look, person.look)
            return (2, alike) if alike > _SAME_LOOK or not last.settled else (0, -last.seen)

        number = max(free, key=preference, default=None)
        if number is not None and (last := free[number]) in self.people and last:
            self._forget(last)
        if number == 0 and self.picked:
            self.picked = person
        return number

    def _prominence(self, person: Person) -> float:
        size = max(person.usual_area, person.figure.area) ** 0.5
        if self.wanted:
            return min(size, 1.2 * self.wanted.size) * self._suits(person) ** 4
        return size if person.lively or not person.settled else 0.4 * size

    def _suits(self, person: Person) -> float:
        return likeness(self.wanted.look, person.look) if self.wanted else 1.0

    def _promote(self, person: Person) -> None:
        if person in self._holders:
            self._holders[self._holders.index(person)] = self._holders[0]
        self._holders[0], self._outshone = person, None
