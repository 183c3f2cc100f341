import math

from hypothesis import given
from hypothesis import strategies as st

from initlab.verdicts.bisecting import bisect


def run(row):
    asked = []

    def observe(version):
        asked.append(version)
        return row[int(version)]

    return bisect([str(each) for each in range(len(row))], observe), asked


@given(st.integers(1, 40), st.integers(1, 40), st.permutations(["right", "wrong"]))
def test_finds_the_change_in_either_direction_in_logarithmic_steps(before, after, order):
    found, asked = run([order[0]] * before + [order[1]] * after)

    assert found == (str(before - 1), str(before), *order, [])
    assert len(asked) <= 2 + math.ceil(math.log2(before + after - 1))


@given(st.lists(st.sampled_from(["right", "wrong", "unknown"]), max_size=20))
def test_any_answer_is_true_and_no_version_is_started_twice(row):
    found, asked = run(row)
    answers = [each for each in row if each != "unknown"]

    assert len(asked) == len(set(asked))
    assert (found is None) == (len(answers) < 2)
    if found:
        low, high = int(found.low), int(found.high)
        assert (found.before, found.after) == (row[low], row[high]) == (answers[0], answers[-1])
        if found.before != found.after:
            assert row[low + 1 : high] == ["unknown"] * len(found.between)
