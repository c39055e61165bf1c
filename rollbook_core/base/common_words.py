"""Which words are too common to tell one person, or one secret, from another. The lists are zxcvbn's."""

from functools import cache


def is_ordinary(word: str) -> bool:
    """Whether a word in lower case is in everyday English use."""
    return word in _listed("english_wikipedia", "us_tv_and_film")


def is_common(word: str) -> bool:
    """Whether it is that, or a frequent name or password."""
    return is_ordinary(word) or word in _listed("female_names", "male_names", "surnames", "passwords")


@cache
def _listed(*lists: str) -> frozenset[str]:
    # Most processes never need them.
    from zxcvbn.frequency_lists import FREQUENCY_LISTS

    return frozenset(word for name in lists for word in FREQUENCY_LISTS[name])
