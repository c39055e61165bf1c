"""How well a record answers a query, on a scale that can be thresholded."""

from collections.abc import Mapping


def relevance(trust: float, cosine: float | None, weights: Mapping[int, float], counts: Mapping[int, int]) -> float:
    coverage = sum(weights.get(term, 0) for term in counts) / (sum(weights.values()) or 1)
    share = 0 if cosine is None else 0.7 * trust
    return min(1.0, 1.15 * (share * max(cosine or 0, 0) + (1 - share) * coverage))
