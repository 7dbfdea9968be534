"""A search that is made of other searches."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

from optsweep.protocol.method import State
from optsweep.protocol.noise import Noise
from optsweep.protocol.parameters import Parameter
from optsweep.protocol.problem import Problem
from optsweep.protocol.search import Search


class Composite(Search):
    """A search that only plans. The `kind` in each plan says which of its `searches` goes next.

    That search has its own parameters, makes its own state out of the plan, and leaves in the plan
    what it has `kept`. Runs search together if they agree in both `size` and `kind`.
    """

    searches: ClassVar[Mapping[int, type[Search]]]

    @classmethod
    @cache
    def parameters(cls) -> dict[str, Parameter[Any]]:
        """Those of its searches, unless it fixes their values, and then its own."""
        theirs = {
            name: parameter
            for search in cls.searches.values()
            for name, parameter in search.parameters().items()
            if isinstance(getattr(cls, name, parameter), Parameter)
        }
        return theirs | super().parameters()

    def plan(self, state: State, problem: Problem, noise: Noise) -> State:
        """Gather the first plans of all its searches. A subclass adds the first `kind`."""
        for kind in self.searches:
            state = self.search_of(kind).plan(state, problem, noise)
        return state

    def search_of(self, kind: int) -> Search:
        """Return one of its searches, for the same runs."""
        search = self.searches[kind]
        return search(self.N, **{name: getattr(self, name) for name in search.parameters()})
