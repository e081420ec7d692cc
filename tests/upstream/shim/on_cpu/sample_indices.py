"""Builds the indices of samples with numpy. Megatron-LM would compile its own builders."""

import functools
import sys
from types import ModuleType

import numpy as np

from oracle.patching import replace, silence


def sample_starts(
    dtype: type,
    document_sizes: np.ndarray,
    document_order: np.ndarray,
    seq_length: int,
    epochs: int,
    tokens_per_epoch: int,
    drop_partial: bool,
    extra_tokens: int,
) -> np.ndarray:
    """For each sample, and for the end: its document's place in the order, and its offset there."""
    samples, rest = divmod(epochs * tokens_per_epoch - extra_tokens, seq_length)
    if rest and not drop_partial:
        samples += 1
    lengths = document_sizes[document_order].astype(np.int64)
    ends = np.cumsum(lengths)
    starts = np.minimum(np.arange(samples + 1) * seq_length, ends[-1] - extra_tokens)
    places = np.minimum(np.searchsorted(ends, starts, "right"), len(ends) - 1)
    return np.stack([places, starts - (ends - lengths)[places]], 1).astype(dtype)


def blend(sources: np.ndarray, samples: np.ndarray, weights: list[float], *ignored: object) -> None:
    """Fills the first two. Each sample comes from the data set that lags most behind its share."""
    shares = np.divide(weights, np.sum(weights))
    taken = np.zeros(len(weights), np.int64)
    for position in range(len(sources)):
        source = np.argmax(shares * (position + 1) - taken)
        sources[position], samples[position] = source, taken[source]
        taken[source] += 1


def install(utils: ModuleType) -> None:
    builders = ModuleType("helpers_cpp")
    replace(
        builders,
        build_sample_idx_int32=functools.partial(sample_starts, np.int32),
        build_sample_idx_int64=functools.partial(sample_starts, np.int64),
        build_blending_indices=blend,
        build_exhaustive_blending_indices=blend,
    )
    sys.modules[f"{utils.__package__}.helpers_cpp"] = builders
    silence(utils, "compile_helpers")
