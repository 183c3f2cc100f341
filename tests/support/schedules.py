"""A short way to write the schedules of `initlab explore`."""

from initlab.explore.schedules import Container, Fault, Moment, Schedule


def schedule(kinds, *faults, **fields):
    """Each fault is like "kill 1 running 0": its action, perhaps a container, a stage, and perhaps a container."""

    def fault(text):
        action, *words = text.split()
        target = int(words.pop(0)) if words[0].isdigit() else None
        return Fault(action, Moment(words[0], int(words[1]) if words[1:] else None), target)

    return Schedule(tuple(map(Container, kinds.split())), faults=tuple(map(fault, faults)), **fields)
