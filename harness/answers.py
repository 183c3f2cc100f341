"""The three answers of every judge, and the one function that makes an exit status of them."""

from enum import Enum


class Answer(Enum):
    HOLDS = 0
    BROKEN = 1
    NOT_SHOWN = 3


def combined(*answers: Answer) -> Answer:
    """One broken part breaks the whole. The whole holds only if there are parts, and each of them holds."""
    if Answer.BROKEN in answers:
        return Answer.BROKEN
    return Answer.HOLDS if set(answers) == {Answer.HOLDS} else Answer.NOT_SHOWN


def shown_if(evidence: object) -> Answer:
    return Answer.HOLDS if evidence else Answer.NOT_SHOWN


def exit_status(*answers: Answer) -> int:
    return combined(*answers).value
