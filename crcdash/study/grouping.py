"""Which targets share an objective."""

import os
import re
from collections.abc import Sequence

from crcdash.study.targets import Target

MAX_UNGROUPED = 5
"""A judgement: with many objectives nearly every set is non-dominated, and the search stalls."""
_MAX_GROUPS = 8
"""A judgement: groups that the names show are worth a few more objectives than that."""
_BLOCKS = 3
_WORD = re.compile(r"[^\W\d_]+|\d+")


def group_names(targets: Sequence[Target]) -> list[str]:
    """Each target's group: the one given, or its own key, or for many targets one that is found."""
    loose = [target.key for target in targets if not target.group]
    found = loose if len(loose) <= MAX_UNGROUPED else _by_first_words(loose) or _in_blocks(loose)
    groups = iter(found)
    return [target.group or next(groups) for target in targets]


def _by_first_words(keys: list[str]) -> list[str] | None:
    """By the fewest first words that tell any of the names apart, if that makes a few groups."""
    words = [_WORD.findall(key.lower()) for key in keys]
    for depth in range(1, max(map(len, words)) + 1):
        stems = [tuple(each[:depth]) for each in words]
        if len(set(stems)) > 1:
            break
    else:
        return None
    if len(set(stems)) > min(_MAX_GROUPS, len(keys) - 1):
        return None
    members = {s: [k for k, stem in zip(keys, stems, strict=True) if stem == s] for s in stems}
    names = {stem: _shared_words(each) or "_".join(stem) for stem, each in members.items()}
    return [names[stem] for stem in stems]


def _shared_words(keys: list[str]) -> str:
    shared = os.path.commonprefix([_WORD.findall(key) for key in keys])  # noqa: RUF071
    ends = [word.end() for word in _WORD.finditer(keys[0])]
    return keys[0][: ends[len(shared) - 1]] if shared else ""


def _in_blocks(keys: list[str]) -> list[str]:
    """Neighbours in a table are usually related."""
    size = -(-len(keys) // _BLOCKS)
    blocks = [keys[start : start + size] for start in range(0, len(keys), size)]
    return [" to ".join(dict.fromkeys([b[0], b[-1]])) for b in blocks for _ in b]
