# %% [markdown]
# # 1. One derivative
#
# Nudge the input of a function by a small h, and the output moves by about f′(x)·h. That factor,
# the derivative, is all that a network ever learns from. We will find it in three ways for
#
#     f(x) = x³ − 2x,    f′(x) = 3x² − 2

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from autograd import Value, draw
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)


def f(x):
    return x**3 - 2 * x


# %% [markdown]
# A `Value` is a number that remembers how it was computed. `backward()` follows that record from
# the result to the inputs, and leaves the derivative in `.grad`. Each card shows a value and,
# after ∂, the derivative of y with respect to it.

# %%
x = Value(1.5)
y = f(x)
y.backward()
print(f"f(1.5) = {y.data}, f′(1.5) = {x.grad}")
assert x.grad == 3 * 1.5**2 - 2

graph = draw(y)
graph.save("output/01_graph.svg")
graph

# %% [markdown]
# The third way is to measure: (f(x + h) − f(x)) / h. A large h feels the curve's bend, and a tiny
# one drowns in rounding. The engine takes no step at all, so it has neither error.

# %%
h = np.logspace(-15, 0, 61)
error = np.abs((f(1.5 + h) - f(1.5)) / h - x.grad)
assert error.min() < 1e-6 and error[0] > 1e-3 and error[-1] > 1

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
xs = np.linspace(0, 2.4)
left.plot(xs, f(xs), label="f(x) = x³ − 2x")
left.plot(xs[18:], y.data + x.grad * (xs[18:] - x.data), "--", label=f"tangent, slope {x.grad}")
left.plot(x.data, y.data, "ko")
left.set(xlabel="x", ylabel="f(x)", title="The derivative is the tangent's slope")
left.legend()
right.loglog(h, error, ".-")
right.set(xlabel="nudge h", ylabel="error of the measured slope", title="No nudge is exact")
plt.savefig("output/01_slope.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# Finish the derivative of x·sin(x). The check compares your formula with the engine at 30 points,
# and tries to name what is missing.


# %%
def derivative(x):
    return np.sin(x)


# %%
hint = (
    "A nudge to x moves both factors. The answer so far holds sin(x) still and moves x. What do "
    "you get if you hold x still and move sin(x)?"
)
with exercise(hint):
    check_derivative(lambda x: x * np.sin(x), derivative, 1.0)
