import datetime

import numpy as np
import pyarrow as pa
import pytest

from sgn_fast import _numbering
from sgn_fast._headers import named_ends, two_kinds
from sgn_fast._job import new_job


def number(table, threads=None, max_memory=None, **options):
    options = {"columns": None, "bipartite": None, "num_nodes": None} | options
    edges, names, _ = _numbering.number_table(pa.table(table), job=new_job(threads, max_memory), **options)
    names = list(names) if isinstance(names, range) else names.tolist()
    return [[names[vertex] for vertex in side] for side in edges.tolist()], names


@pytest.mark.parametrize(
    ("pool", "kind"),
    [
        (range(-20, 30, 2), pa.int8()),
        ([-(2**63), -1, 0, 255, 256, 2**63 - 1], pa.int64()),
        ([1, 2**64 - 1], pa.uint64()),
        ([1.0, 7.0], pa.float32()),
        ([1.0, 0.5], pa.float64()),
        (["", "a", "a\0", "é", "猫", " a", "007", "7"], pa.string()),
        (["x" * (n % 400) + str(n // 7) for n in range(3000)], pa.large_string()),
        (["b", "a"], pa.dictionary(pa.int8(), pa.string())),
        ([b"\xff", b"\0"], pa.binary()),
        ([datetime.date(2020, 1, day) for day in (1, 2)], pa.date32()),
        ([(0, 1), (1, 0)], pa.list_(pa.int64())),
    ],
)
@pytest.mark.parametrize("threads", [1, 3])
def test_ids_of_any_type_are_numbered_in_order(monkeypatch, pool, kind, threads):
    monkeypatch.setattr(_numbering, "PIECE_ROWS", 600)
    picks = np.random.default_rng(0).integers(len(pool), size=(2, 4000)).tolist()
    sides = [[pool[pick] for pick in side] for side in picks]
    table = {"a": pa.array(sides[0], kind), "b": pa.array(sides[1], kind)}
    assert number(table, threads) == (sides, sorted({*sides[0], *sides[1]}))


def test_names_that_share_a_hash_stay_apart():
    # Among this many, some ten pairs share their 32 bits.
    names = pa.array(np.arange(300_000)).cast(pa.string())
    assert len(number({"a": names, "b": names})[1]) == len(names)
    with pytest.raises(MemoryError):
        number({"a": names, "b": names}, max_memory=8_000_000)


def test_options_and_faults():
    ratings = {"user_id": [1, 2], "item_id": [1, 1], "stars": [5, 4]}
    with pytest.raises(ValueError, match="bipartite=True"):
        number(ratings)
    assert number(ratings, bipartite=True)[1] == ["left:1", "left:2", "right:1"]
    assert number(ratings, bipartite=False)[1] == [1, 2]
    assert number(ratings, columns=("stars", "item_id"))[0] == [[5, 4], [1, 1]]
    assert number(ratings, num_nodes=4) == ([[1, 2], [1, 1]], [0, 1, 2, 3])
    assert number({"a": [1, 2], "b": ["2", "x"]})[1] == ["1", "2", "x"]
    assert number({"a": [], "b": []}) == ([[], []], [])
    for table, options, cause in [
        (ratings, {"num_nodes": 2}, "row 1 .* outside"),
        (ratings, {"columns": ("user", "stars")}, "no columns are named 'user'"),
        ({"a": [1.0, float("nan")], "b": [1, 2]}, {}, "row 1 .* no id in column 'a'"),
        ({"a": ["x", "y"], "b": ["x", None]}, {}, "row 1 .* no id in column 'b'"),
        ({"a": [2.0**60], "b": [1.0]}, {}, "rounded"),
        ({"t": [7, 8, 9], "x": [1, 2, 3], "y": [2, 3, 1]}, {}, "1 and 2 have more .* columns="),
    ]:
        with pytest.raises(ValueError, match=cause):
            number(table, **options)


@pytest.mark.parametrize(
    ("header", "ends"),
    [
        ("Id,Weight,TARGET,Source", (3, 2)),
        ("trip_id,starttime,stoptime,start station id,start station name,end station id", (3, 5)),
        ("start_time,end_time,FROMNODEID,ToNodeId", (2, 3)),
        (":START_ID(Item),since,:END_ID(Shop)", (0, 2)),
        ("protein1,protein2,combined_score", (0, 1)),
        ("id,SOURCE_SUBREDDIT,TARGET_SUBREDDIT", (1, 2)),
        ("head,relation,tail", (0, 2)),
        ("home,away,score1,score2", None),
        ("who,whom,start,end", None),
        ("who,whom,from_date,to_date", None),
    ],
)
def test_what_a_header_names(header, ends):
    assert named_ends(header.split(",")) == ends


def test_two_kinds():
    for pair in ["userId,movieId", "user,item", "Person.id,Forum.id", ":START_ID(A1x),:END_ID(Shop)"]:
        assert two_kinds(*pair.split(","))
    for pair in ["user_id,friend_id", "user1,user2", "who,whom", "x1,x2", "follower_id,user_id", "from,to"]:
        assert not two_kinds(*pair.split(","))
