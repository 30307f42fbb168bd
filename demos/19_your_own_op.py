# %% [markdown]
# # 19. Your own operation
#
# To the engine, an operation is a function and its local derivative. The built-in ones are declared
# just like this *softsign*, z = s / (1 + |s|), whose slope is 1 / (1 + |s|)².

# %%
from pathlib import Path

import numpy as np

from autograd import Elementwise, Op, Value, draw, explain
from autograd.testing import GradientMismatch, check_gradients, check_property, exercise

Path("output").mkdir(exist_ok=True)

softsign = Elementwise("softsign", lambda s: s / (1 + abs(s)), lambda z, s: 1 / (1 + abs(s)) ** 2)

w = Value(0.5)
s = 2 * w
z = softsign(s)
z.backward()
assert w.grad == 2 / 4
print(explain(z))

graph = draw(z)
graph.save("output/19_graph.svg")
graph

# %% [markdown]
# The engine believes whatever rule it is given, so it cannot be the judge here. `check_gradients`
# nudges the inputs instead, as in lesson 1. But a test at a point of our own choosing shares our
# blind spots. This rule forgets the |s|, and passes.

# %%
careless = Elementwise("careless", lambda s: s / (1 + abs(s)), lambda z, s: 1 / (1 + s) ** 2)
print(check_gradients(careless, [0.5, 1.0, 2.0]))

# %% [markdown]
# A **property test** states what must hold for *every* input, and lets the computer hunt for an
# exception among many shapes and values. It then shrinks what it finds to the simplest case.

# %%
smallest = None
try:
    check_property(careless)
except GradientMismatch as mismatch:
    print(mismatch)
    (smallest,) = mismatch.inputs
assert np.size(smallest) == 1 and smallest < 0

print(check_property(softsign))

# %% [markdown]
# An operation that mixes entries has no single local derivative. Its rule takes g, the gradient of
# the output, and returns that of the input. Rules that are written in operators can be
# differentiated in their turn, which `order=2` checks.

# %%
centre = Op("centre", lambda x: x - x.mean(), (lambda g, out, x: g - g.mean(),))
print(check_property(lambda x: centre(x) ** 2, (4,), order=2, examples=20))

# %% [markdown]
# ## Exercise
#
# The *signed square*, s·|s|, has a rule that looks right. Let the property test show you where it
# is not, and mend it.

# %%
signed_square = Elementwise("signed_square", lambda s: s * abs(s), lambda z, s: 2 * s)

# %%
hint = (
    "Sketch s·|s| on both sides of 0. Does it rise or fall where s is negative? Write it there "
    "without the bars, and differentiate that."
)
with exercise(hint):
    check_property(signed_square)
