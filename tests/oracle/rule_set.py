"""Every deliberate difference from Java is a rule here, under the name that docs/format.md gives it."""


class Rules(list):
    """Pairs of a name and a function. One name may have several functions."""

    def rule(self, name):
        def add(function):
            self.append((name, function))
            return function

        return add


def holds(rule, *arguments):
    """A rule does not apply to a request that is too damaged for it to read."""
    try:
        return rule(*arguments)
    except (AttributeError, LookupError, TypeError, ValueError):
        return False
