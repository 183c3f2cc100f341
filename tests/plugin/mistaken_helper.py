"""A module beside a case file. Its asserts are the case's own."""


def require(condition):
    assert condition
