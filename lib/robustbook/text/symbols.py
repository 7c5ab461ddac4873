"""How a sentence falls into symbols, and what a table may put in their place."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping

from .._checks import check_counts, check_type, read_once

Table = Mapping[str, Iterable[str]]

_WORD = re.compile(r"[\w'-]+")
_SYMBOL = {"char": re.compile(r".", re.DOTALL), "word": re.compile(rf"{_WORD.pattern}|\S")}


def split(sentence: str, unit: str = "char") -> list[str]:
    """Split a sentence into the symbols that a model reads, in lower case.

    Parameters
    ----------
    sentence : str
        The text to split.
    unit : "char" or "word"
        With ``"char"``, each code point is one symbol. With ``"word"``, each run of letters,
        digits, hyphens and apostrophes is one, and so is any other character but a space.

    Examples
    --------
    >>> split("It's well-made, really", "word")
    ["it's", 'well-made', ',', 'really']
    """
    check_type("sentence", sentence, str, "a string")
    return [symbol.lower() for symbol in _pattern(unit).findall(sentence)]


def checked_sentences(sentences: Iterable[str], unit: str) -> list[str]:
    """The sentences as a list, each of which has at least one symbol."""
    listed = read_once("sentences", sentences)
    if isinstance(sentences, str) or not all(isinstance(sentence, str) for sentence in listed):
        raise ValueError("sentences must be a list of strings; write [sentence] for just one")
    for number, sentence in enumerate(listed):
        if not _pattern(unit).search(sentence):
            raise ValueError(f"sentence {number} is empty")
    return listed


def checked_table(table: Table, unit: str) -> dict[str, list[str]]:
    """The table with lower-case keys, and no substitute that repeats another or its key."""
    pattern, checked = _pattern(unit), dict[str, dict[str, str]]()
    for symbol, substitutes in _listed_table(table, unit).items():
        for other in [symbol, *substitutes]:
            if not isinstance(other, str) or not pattern.fullmatch(other):
                raise ValueError(f"table[{symbol!r}]: {other!r} is not one {unit}")
            # Or "good!" could become "goodfilm", which is another number of symbols.
            if unit == "word" and bool(_WORD.match(other)) != bool(_WORD.match(symbol)):
                raise ValueError(
                    f"table[{symbol!r}]: {other!r} swaps a word and a punctuation mark"
                )
            checked.setdefault(symbol.lower(), {}).setdefault(other.lower(), other)
    return {symbol: list(others.values())[1:] for symbol, others in checked.items()}


def rewrite(sentence: str, unit: str, table: dict[str, list[str]], choices: Iterable[int]) -> str:
    """The sentence with each symbol kept (choice 0) or replaced by that entry of its list."""
    remaining = iter(choices)

    def chosen(match: re.Match[str]) -> str:
        return [match[0], *table.get(match[0].lower(), [])][next(remaining)]

    return _pattern(unit).sub(chosen, sentence)


def count(sentence: str, table: Table, delta: int, unit: str = "char") -> int:
    """Count the sentences within ``delta`` substitutions of this one, itself included.

    Parameters
    ----------
    sentence : str
        The original sentence.
    table : dict
        For each symbol, the list of the symbols that may replace it.
    delta : int
        The most symbols of a sentence that may be replaced.
    unit : "char" or "word"
        What a symbol is; :func:`split` gives the rules.

    Examples
    --------
    >>> count("a cab", {"a": "sq", "b": "n"}, delta=2)
    14
    """
    check_counts(0, delta=delta)
    table, symbols = checked_table(table, unit), split(sentence, unit)
    ways = [1] + [0] * min(delta, len(symbols))  # by the number of substitutions
    for symbol in symbols:
        for spent in range(len(ways) - 1, 0, -1):
            ways[spent] += ways[spent - 1] * len(table.get(symbol, []))
    return sum(ways)


def count_up_to(limit: float, sentence: str, table: Table, delta: int, unit: str) -> int:
    """The :func:`count` if that is at most ``limit``, and otherwise a lower bound above ``limit``.

    A full count takes time in proportion to ``delta``. But d positions that can all change already
    give 2^d sentences, so a budget beyond the logarithm of the limit cannot alter the comparison.
    """
    check_counts(0, delta=delta)
    return count(sentence, table, int(min(delta, math.log2(max(limit, 1)) + 1)), unit)


def _listed_table(table: Table, unit: str) -> dict[str, list[str]]:
    """The table with a list for each key, however its substitutes were given."""
    if not hasattr(table, "items"):
        raise TypeError(f"table must be a dict of substitutes, not {type(table).__name__}")
    listed, from_iterators = {}, dict[Iterator, list[str]]()
    for symbol, given in table.items():
        if isinstance(given, Iterator):
            if given not in from_iterators:  # several keys may share one
                from_iterators[given] = list(given)
            listed[symbol] = from_iterators[given]
        elif isinstance(given, str) and unit == "word":
            listed[symbol] = [given]
        else:
            listed[symbol] = read_once(f"table[{symbol!r}]", given)
    # An attacker with no substitutes can do nothing, so every sentence would be proved safe.
    if from_iterators and not any(from_iterators.values()):
        raise ValueError(
            "table holds iterators that give no substitutes. An iterator can be read only once, "
            "so an earlier call may have used them up. Give each symbol a list"
        )
    return listed


def _pattern(unit: str) -> re.Pattern[str]:
    if unit not in _SYMBOL:
        raise ValueError(f"unit must be 'char' or 'word', not {unit!r}")
    return _SYMBOL[unit]
