"""The gallery's worked examples, each under the name of its picture.

mazur = Example("mazur")
mazur.explain(lr=0.5), mazur.draw(), mazur.result, mazur.w5
"""

import re
from pathlib import Path

import autograd

GALLERY = (Path(__file__).parents[1] / "docs" / "gallery.md").read_text("utf-8")
NAMES = [
    *("mazur", "baydin", "circuit", "staged", "olah", "nielsen"),
    *("softmax", "recurrence", "batchnorm", "attention"),
]


class Example:
    """An example's variables, as attributes, after its forward pass.

    `inputs` take the place of the data of its leaves, in the order that those are made.
    """

    def __init__(self, name, inputs=()):
        def leaf(data, **options):
            data = inputs[len(self.leaves)] if inputs else data
            self.leaves.append(autograd.Value(data, **options))
            return self.leaves[-1]

        self.leaves = []
        block = rf'```python\n([^`]*?)(\w+)\.backward\(\)\ndraw\(\2\)\.save\("{name}\.svg"\)'
        code, result = re.search(block, GALLERY).groups()
        self._variables = {"Value": leaf}
        exec(code, self._variables)
        vars(self).update(self._variables, result=self._variables[result])

    def call(self, function, *args, **options):
        """Call a function from the example's own code, where it finds the variables' names."""
        hidden = {"_function": function, "_args": args, "_options": options}
        return eval("_function(*_args, **_options)", self._variables, hidden)

    def draw(self, **options):
        return self.call(autograd.draw, self.result, **options)

    def explain(self, **options):
        return self.call(autograd.explain, self.result, **options)
