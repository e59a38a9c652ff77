"""The methods as they are defined, slowly, on dense arrays."""

import math
from collections import Counter
from itertools import combinations

import numpy as np


def centre(table):
    return np.array([row - np.nanmean(row) if np.isfinite(row).any() else row for row in table])


def common_rows(a, b):
    for x, y in zip(a, b, strict=True):
        both = ~np.isnan(x + y)
        yield x[both], y[both]


def centred_pair(a, b):
    rows = [(x - x.mean(), y - y.mean()) for x, y in common_rows(a, b) if len(x)]
    return np.concatenate(rows, axis=1) if rows else np.empty((2, 0))


def value_similarity(a, b, span):
    x, y = centred_pair(a, b)
    return 1 - np.abs(x - y).mean() / span if len(x) else 0.0


def cosine_similarity(a, b):
    x, y = centred_pair(a, b)
    if not len(x):
        return 0.0
    sizes = np.linalg.norm(x), np.linalg.norm(y)
    return x @ y / sizes[0] / sizes[1] if min(sizes) > 1e-12 else float(max(sizes) <= 1e-12)


def best(row):
    return set(np.flatnonzero(row >= np.nanmax(row) - 1e-12))


def policy_similarity(a, b, both_visited, ties):
    scores = []
    for x, y in common_rows(a[both_visited], b[both_visited]):
        if len(x):
            x, y = best(x), best(y)
            rules = {
                "pessimistic": len(x) == 1 and x == y,
                "optimistic": bool(x & y),
                "partial": len(x & y) / len(x | y),
            }
            scores.append(rules[ties])
    return np.mean(scores) if scores else 0.0


def visited_rows(values, visits, needed=1):
    if visits is not None:
        return visits.sum(axis=2) >= needed
    return np.array([[len(set(row[~np.isnan(row)])) > 1 for row in table] for table in values])


def span_of(values):
    return (np.nanmax(values) - np.nanmin(values)) or 1.0


def mean_table(tables):
    holders = (~np.isnan(tables)).sum(axis=0)
    return np.where(holders, np.nansum(tables, axis=0) / np.maximum(holders, 1), np.nan)


def group_similarity(values, visits, settings):
    """A function of two tuples of cases: the similarity of their centroids."""
    visited, span = visited_rows(values, visits), settings.span or span_of(values)
    tables = np.array([centre(table) for table in values]) if np.isnan(values).any() else values

    def similarity(first, second):
        a, b = mean_table(tables[list(first)]), mean_table(tables[list(second)])
        if np.allclose(a, b, rtol=0, atol=1e-14, equal_nan=True):
            return 1.0
        if settings.similarity == "policy":
            both = visited[list(first)].any(axis=0) & visited[list(second)].any(axis=0)
            return policy_similarity(a, b, both, settings.ties)
        rows = (a != 0).any(axis=1) | (b != 0).any(axis=1)
        if settings.similarity == "cosine":
            return cosine_similarity(a[rows], b[rows])
        return value_similarity(a, b, span)

    return similarity


def merges(values, visits, settings):
    """Each merge's two sets of cases and its similarity."""
    of_groups, known = group_similarity(values, visits, settings), {}
    combine = {"single": max, "complete": min, "average": np.mean}.get(settings.linkage)

    def similarity(first, second):
        if (first, second) not in known:
            known[first, second] = (
                combine([similarity((min(i, j),), (max(i, j),)) for i in first for j in second])
                if combine and len(first + second) > 2
                else of_groups(first, second)
            )
        return known[first, second]

    clusters, made = [(case,) for case in range(len(values))], []
    while len(clusters) > 1:
        first, second = max(combinations(clusters, 2), key=lambda p: round(similarity(*p), 11))
        made.append((first, second, similarity(first, second)))
        clusters = sorted({*clusters, tuple(sorted(first + second))} - {first, second})
    return made


def entropy(items):
    return -sum(n / len(items) * math.log2(n / len(items)) for n in Counter(items).values())


def gain(column, labels, bins):
    """With `bins` of 0, the values are categories."""
    known = [(x, label) for x, label in zip(column, labels, strict=True) if not math.isnan(x)]
    by_bin = {}
    for x, label in known:
        twice_middle = sum(2 * (y < x) + (y == x) for y, _ in known)
        by_bin.setdefault(twice_middle * bins // (2 * len(known)) if bins else x, []).append(label)
    left = sum(len(part) / len(known) * entropy(part) for part in by_bin.values())
    return (entropy([label for _, label in known]) - left) * len(known) / len(column)


def evidence(values, visits, state, strict):
    """The cases whose row counts."""
    if strict:
        return list(range(len(values)))
    rows, cases = values[:, [state]], []
    for case in np.flatnonzero(
        visited_rows(rows, None if visits is None else visits[:, [state]], 5)
    ):
        if not any(np.array_equal(rows[case], rows[other], equal_nan=True) for other in cases):
            cases.append(case)
    return cases


def row_pairs(values, cases, state):
    """For each pair with two cells in common, its value similarity and its cosine."""
    span, rows = span_of(values), values[:, [state]]
    return {
        (i, j): (value_similarity(rows[i], rows[j], span), cosine_similarity(rows[i], rows[j]))
        for i, j in combinations(cases, 2)
        if np.isfinite(rows[i] + rows[j]).sum() > 1
    }
