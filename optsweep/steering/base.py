"""What next, given these results: all that the rounds of a sweep ask of its question."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from optsweep.planning.questions.base import Question
from optsweep.spec.planned_cell import SearchCells
from optsweep.steering.outcome import Move, Outcome


class Steering(ABC):
    """It keeps no state: all that a search knows is in its cells and their outcomes."""

    def __init__(self, question: Question) -> None:
        self.question = question

    @abstractmethod
    def step(self, search: SearchCells, outcomes: Mapping[str, Outcome]) -> Move:
        """Return an open search with the runs that it wants next, or with none `ahead`."""

    @abstractmethod
    def afresh(self, search: SearchCells) -> SearchCells:
        """Return a search as it was before its first round."""

    def provisional(self, search: SearchCells) -> SearchCells:
        """Return a search as it stands while it, or another, may yet lower the best value found."""
        return search
