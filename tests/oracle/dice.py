"""Seeded choices, and careless edits of JSON."""

import json
import random
import uuid

# The catalog judges these before the format does, and the API tests cover that.
PROTECTED = {"location"}
EDITS = ("remove", "shout", "extend")
STRANGERS = (None, -1, 0, 7, 2**31, 1.5, True, "", "7", [], [None], {})


def clone(value):
    return json.loads(json.dumps(value))


class Dice(random.Random):
    def __init__(self, number):
        super().__init__(number)
        self.number = number

    def odds(self, probability):
        return self.random() < probability

    def pick(self, choices):
        return choices[int(self.random() * len(choices))]

    def usually(self, common, *rare, odds=0.03):
        """`common`, but one of the rest with these odds."""
        return self.pick(rare) if self.random() < odds else common

    def sometimes(self, probability, fields):
        return fields if self.random() < probability else {}

    def some(self, choices, most):
        return self.sample(choices, self.randint(0, min(most, len(choices))))

    def weighted(self, weights):
        return self.choices(list(weights), weights.values())[0]

    def uuid(self):
        return str(uuid.UUID(int=self.getrandbits(128), version=4))


def paths(value):
    for key in value if type(value) is dict else range(len(value)):
        if key not in PROTECTED:
            yield (key,)
        if type(value[key]) in (dict, list):
            yield from ((key, *rest) for rest in paths(value[key]))


def edited(value, path, edit):
    """A copy with the value at `path` removed, in capitals, next to an unknown field, or replaced by `edit` itself."""
    container = value = clone(value)
    *parents, key = path
    for parent in parents:
        container = container[parent]
    if edit == "remove":
        del container[key]
    elif edit == "shout" and type(container[key]) is str:
        container[key] = container[key].upper()
    elif edit == "extend" and type(container) is dict:
        container["x-note"] = "kept"
    else:
        container[key] = clone(edit)
    return value


def damaged(dice, request):
    edit = dice.pick((*EDITS, None, dice.pick(STRANGERS), dice.pick(STRANGERS)))
    return edited(request, dice.pick(list(paths(request))), edit)
