"""An inverted-file index over one layer's keys, for all of its KV heads at once."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from ..local.prefix import Prefix
from .kernels import argmax

FIRST = 4
RECENT = 64
"""The first and the latest keys are in no list: every query reads them."""
KEYS_PER_LIST = 16
SEGMENT = 8192
"""Keys are clustered in segments of at most this many, so that building stays linear."""
ROUNDS = 3


@dataclass(frozen=True)
class Lists:
    """Each list is a run of neighbouring cache rows. Shapes start with [KV heads, lists].

    The means are float32 whatever the cache's type, since bfloat16 is too coarse for large keys.
    """

    centroids: Tensor
    mean_values: Tensor
    starts: Tensor
    sizes: Tensor
    log_sizes: Tensor

    def __add__(self, other: Lists) -> Lists:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Lists(*(torch.cat(pair, dim=1) for pair in pairs))


@dataclass
class Index:
    prefix: Prefix
    lists: Lists | None = None
    stop: int = FIRST
    """The rows from `FIRST` up to this one are in lists."""

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in vars(self.lists).values()) if self.lists else 0

    @torch.inference_mode()
    def update(self) -> None:
        """Put the rows that have left the recent window into new lists."""
        prefix = self.prefix
        if (stop := prefix.length - RECENT) > self.stop:
            new = index_rows(prefix.keys, prefix.values, self.stop, stop)
            self.lists = self.lists + new if self.lists else new
            self.stop = stop


def index_rows(keys: Tensor, values: Tensor, start: int, stop: int) -> Lists:
    """Cluster the rows from `start` to `stop`, and reorder them in place, list by list.

    Keys carry their position after RoPE, so the order of the rows means nothing to attention.
    """
    segments = math.ceil((stop - start) / SEGMENT)
    edges = [start + (stop - start) * part // segments for part in range(segments + 1)]
    first, *rest = (_index_segment(keys[:, a:b], values[:, a:b], a) for a, b in pairwise(edges))
    return sum(rest, first)


def _index_segment(keys: Tensor, values: Tensor, offset: int) -> Lists:
    points, rows = keys.float(), keys.shape[1]
    lists = math.ceil(rows / KEYS_PER_LIST)
    centroids = points[:, torch.arange(lists, device=keys.device) * rows // lists]
    for _ in range(ROUNDS - 1):
        means, sizes = _means(points, _nearest(points, centroids), lists)
        centroids = torch.where(sizes[..., None] > 0, means, centroids)
    members = _nearest(points, centroids)
    centroids, sizes = _means(points, members, lists)
    mean_values, _ = _means(values.float(), members, lists)

    order = members.argsort(dim=1, stable=True)[..., None].expand_as(keys)
    keys.copy_(keys.gather(1, order))
    values.copy_(values.gather(1, order))
    starts = offset + sizes.cumsum(1) - sizes
    return Lists(centroids, mean_values, starts, sizes, sizes.float().log())


def _nearest(points: Tensor, centroids: Tensor) -> Tensor:
    half_norms = centroids.square().sum(-1)[:, None] / 2
    blocks = points.split(256, dim=1)  # A block's distances stay in the processor's cache.
    return torch.cat([argmax(torch.baddbmm(-half_norms, b, centroids.mT)) for b in blocks], 1)


def _means(points: Tensor, members: Tensor, lists: int) -> tuple[Tensor, Tensor]:
    heads, _, width = points.shape
    flat = (members + lists * torch.arange(heads, device=points.device)[:, None]).flatten()
    sums = points.new_zeros(heads * lists, width).index_add_(0, flat, points.flatten(0, 1))
    sizes = torch.bincount(flat, minlength=heads * lists).view(heads, lists)
    return sums.view(heads, lists, width) / sizes.clamp(min=1)[..., None], sizes
