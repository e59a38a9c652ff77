"""The features' weights for retrieval, from their effects or from their information gains."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Weights(NamedTuple):
    shares: NDArray[np.float64]
    """One for each feature. They add up to 1."""
    reason: str = ""
    """Why they are equal, if nothing could be learned."""

    @classmethod
    def of(cls, amounts: NDArray[np.float64], cause: str) -> "Weights":
        """The amounts divided by their sum. `cause` says why all of them might be 0."""
        if amounts.any():
            return cls(amounts / amounts.sum())
        if not len(amounts):
            return cls(amounts, "The cases have no features to weigh.")
        return cls(np.full(len(amounts), 1 / len(amounts)), f"Weights are equal: {cause}.")
