"""What the names of a table's columns say about them."""

import re
from collections.abc import Sequence


def _vocabulary(text: str) -> set[str]:
    return set(text.split())


def _opposites(text: str) -> set[tuple[str, str]]:
    pairs = (pair.split(">") for pair in text.split())
    return {(a, b) for firsts, seconds in pairs for a in firsts.split("|") for b in seconds.split("|")}


_DIRECTIONS = _opposites("source|src|from|origin|orig>target|tgt|trg|dst|dest|destination|to")
_COUNTERS = _opposites("1>2 a>b start>end|stop")
_ROLES = _opposites(
    """head>tail sender>receiver|recipient subject>object u>v i>j parent>child citing>cited caller>callee
    follower>followee|followed winner>loser bait>prey tf|regulator>target pre>post payer>payee
    trustor|truster>trustee init>term"""
)
_SIDE_WORDS = {word for pair in _DIRECTIONS | _COUNTERS for word in pair}
_ID_WORDS = {"node", "vertex", "id", "ids", "idx", "index", "name", "key", "code", "numeric"}
_THINGS = _vocabulary(
    """account actor address addr airport album anime app article artist author book business character
    chemical city comic company compound course customer disease doc document drug entity event film game
    gene group hero interactor ip item job location member movie order page paper participant patient person
    place player playlist poi pollinator plant post product project protein question recipe repo reviewer song
    station student subreddit tag team track user venue video word"""
)
# These say what one end is to the other, not what kind of thing it is.
_RELATIONS = _vocabulary("contact friend manager neighbor neighbour other partner ref reference related") | (
    {word for pair in _ROLES for word in pair} - _THINGS
)
_MEASURES = _vocabulary(
    """amount cost count date datetime day distance duration edge label lat latitude length lng lon longitude
    port predicate rating relation score sign time timestamp ts type value weight year"""
)
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_JOINED = re.compile(
    r"(source|src|from|target|dst|to|start|end|)(node|vertex|user|item|movie|edge|)(id|name|)"
)
_SHORT_FORMS = {"uid": "userid", "iid": "itemid", "mid": "movieid", "pid": "itemid"}
_MOST_CANDIDATES = 32


def words_of(name: str) -> list[str]:
    words = [_SHORT_FORMS.get(word.lower(), word.lower()) for word in _WORD.findall(name[:200])]
    parts = (joined.groups() if (joined := _JOINED.fullmatch(word)) else [word] for word in words)
    return [part for word in parts for part in word if part]


def is_measure(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _MEASURES) and words <= _MEASURES | _ID_WORDS


def named_ends(names: Sequence[str], beyond_doubt: bool = False) -> tuple[int, int] | None:
    """The two columns whose names mark them as ends, such as from_station_id and to_station_id.

    With `beyond_doubt`, only names that nobody would give to two vertices count.
    """
    opposites = _DIRECTIONS | _COUNTERS | (set() if beyond_doubt else _ROLES)
    marks = {word for pair in opposites for word in pair}
    marked = [
        (column, word, words[:at] + words[at + 1 :])
        for column, words in enumerate(map(words_of, names))
        if not _MEASURES.intersection(words)
        for at, word in enumerate(words)
        if word in marks
    ][:_MOST_CANDIDATES]
    found = []
    for first, mark, rest in marked:
        for second, other_mark, other_rest in marked:
            pair, words = (mark, other_mark), {*rest, *other_rest}
            if pair not in opposites or first == second:
                continue
            if pair in _COUNTERS and not (words and (rest == other_rest or "id" in rest)):
                continue
            if words <= _ID_WORDS | _THINGS or (mark == "start" and rest[0] == other_rest[0] == "id"):
                # Of several pairs, two that belong together come first, and ids before names, which repeat.
                rank = pair not in _DIRECTIONS, (mark == "from") != (other_mark == "to"), rest != other_rest
                found.append((not words <= _ID_WORDS, *rank, "name" in words, first, second))
    return min(found)[-2:] if found else None


def name_things(names: Sequence[str]) -> tuple[int, int] | None:
    """The first two columns, if their names are those of kinds of thing, as user_id and item are."""
    known = _THINGS | _ID_WORDS | _RELATIONS
    fits = [
        (len(words) > 1 and words[-1] == "id") or (not _THINGS.isdisjoint(words) and known.issuperset(words))
        for words in map(words_of, names[:2])
    ]
    return (0, 1) if fits == [True, True] else None


def two_kinds(first: str, second: str) -> bool:
    """Whether two column names speak of different kinds of thing, as user_id and movie_id do."""
    words = set(words_of(first)), set(words_of(second))
    left, right = (
        {word.removesuffix("s") for word in side - _ID_WORDS - _SIDE_WORDS if not word.isdigit()}
        for side in words
    )
    if words == ({"u"}, {"i"}):
        return True
    if words[1] == {"target", "id"} and words[0].isdisjoint(_SIDE_WORDS):
        # What a user acts on is a target too.
        right = {"target's kind"}
    if not left or not right or left == right or (left | right) & _RELATIONS:
        return False
    return bool((left | right) & _THINGS) or all(side & _ID_WORDS for side in words)


def names_a_thing(name: str) -> bool:
    """Whether a name holds a word for a kind of thing, such as station."""
    return not _THINGS.isdisjoint(words_of(name))


def could_name_vertices(name: str) -> bool:
    """Whether a name holds a word for a thing, a relation or an id."""
    return not (_THINGS | _RELATIONS | _ID_WORDS).isdisjoint(words_of(name))
