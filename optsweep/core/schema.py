"""What all answers of the API have in common."""

import math
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

Item = TypeVar("Item")
#: As in JSON, a figure that is infinite or undefined is None.
Figure = float | None


class Schema(BaseModel):
    model_config = ConfigDict(defer_build=True, use_attribute_docstrings=True)


class Page(Schema, Generic[Item]):
    items: list[Item]
    total: int


def figures_of(model: type[Schema]) -> list[str]:
    return [name for name, field in model.model_fields.items() if field.annotation == Figure]


def finite(number: float) -> Figure:
    return float(number) if math.isfinite(number) else None


def listed(array: Any) -> list:
    """Return an array as nested lists of figures."""
    import numpy as np

    wanting = ~np.isfinite(np.asarray(array))
    return (np.where(wanting, np.array(None), array) if wanting.any() else array).tolist()
