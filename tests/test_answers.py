import pytest

from initlab.answers import Answer, exit_status

HOLDS, BROKEN, NOT_SHOWN = Answer.HOLDS, Answer.BROKEN, Answer.NOT_SHOWN


@pytest.mark.parametrize(
    ("answers", "status"),
    [([], 3), ([HOLDS, HOLDS], 0), ([HOLDS, NOT_SHOWN], 3), ([NOT_SHOWN, BROKEN, HOLDS], 1)],
)
def test_only_evidence_for_every_part_gives_0(answers, status):
    assert exit_status(*answers) == status
