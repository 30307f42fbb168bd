# %% [markdown]
# # 2. The chain rule on a graph
#
# A long formula is a graph of small operations, and each knows only its own *local* derivative.
# Backpropagation joins them with one rule, applied from the result back to the inputs:
#
#     gradient of an input += gradient of the output × local derivative

# %%
from pathlib import Path

import numpy as np

from autograd import Value, draw, explain
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

# %% [markdown]
# The **forward pass** makes a prediction z from an input x. The **error** E says how far z is from
# the target t. The **backward pass** starts from ∂E/∂E = 1, and multiplies by the number on each
# edge that it crosses.

# %%
x, t = Value(2.0), Value(1.0)
w, b = Value(0.4), Value(-0.3)
s = w * x + b
z = s.tanh()
E = 0.5 * (z - t) ** 2
E.backward()

assert np.isclose(z.grad, z.data - t.data)
assert np.isclose(s.grad, z.grad * (1 - z.data**2))
assert np.isclose(w.grad, s.grad * x.data)

graph = draw(E)
graph.save("output/02_graph.svg")
graph

# %% [markdown]
# Here is the same pass one step at a time, ending with the **update** w ← w − η·∂E/∂w. In a
# notebook, or in the saved page, step with the arrow keys.

# %%
walkthrough = explain(E, lr=0.1)
walkthrough.save("output/02_steps.html")
walkthrough

# %%
w.data -= 0.1 * w.grad
b.data -= 0.1 * b.grad
after = 0.5 * ((w * x + b).tanh() - t) ** 2
print(f"One update takes the error from {E:.4f} to {after:.4f}")
assert after < E

# %% [markdown]
# Why `+=`? A value that is used twice reaches the result along two paths. A nudge travels down
# both, so their products add up.

# %%
a = Value(3.0)
c = a + 1
y = a * c
y.backward()
assert a.grad == c.data + a.data
print(explain(y, paths=a))

# %% [markdown]
# ## Exercise
#
# In y = (ab + a)², the answer below follows only one of the paths from a. Add the other.


# %%
def gradients(a, b):
    upstream = 2 * (a * b + a)
    return upstream * b, upstream * a


# %%
hint = (
    "Sketch the graph of s = ab + a. Two edges leave a. What is the local derivative on the one "
    "that goes straight to the sum?"
)
with exercise(hint):
    check_derivative(lambda a, b: (a * b + a) ** 2, gradients, 2.0, 3.0)
