# %% [markdown]
# # 23. Forward against reverse mode
#
# The chain rule is a product, and a product can be worked from either end. Backpropagation, or
# **reverse mode**, starts at the result. **Forward mode** starts at one input, and carries beside
# each value v its *tangent* v̇, how fast v moves with that input:
#
#     tangent of an output = Σ local derivative × tangent of an input
#
# We try both on y = ln x₁ + x₁x₂ − sin x₂, from the survey of automatic differentiation by Baydin,
# Pearlmutter, Radul and Siskind. This lesson needs only lessons 1, 2 and 4.

# %%
from pathlib import Path

import numpy as np

from autograd import Value, explain, jvp, vjp
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

x1, x2 = Value(2.0), Value(5.0)
v1 = np.log(x1)
v2 = x1 * x2
v3 = np.sin(x2)
v4 = v1 + v2
y = v4 - v3

# %% [markdown]
# Set ẋ₁ = 1 and ẋ₂ = 0. One pass gives the derivative of *every* value with respect to x₁, and ends
# at ∂y/∂x₁ = 5.5. It says nothing about x₂, which needs a pass of its own.

# %%
forward = explain(y, mode="forward", wrt=x1)
forward.save("output/23_forward.html")
forward

# %% [markdown]
# Reverse mode crosses the same edges, with the same local derivatives. One pass gives the
# derivative of y with respect to *every* value, x₁ and x₂ included.

# %%
y.backward()
assert np.allclose([x1.grad, x2.grad], [5.5, 1.716], atol=5e-4)

reverse = explain(y)
reverse.save("output/23_reverse.html")
reverse

# %% [markdown]
# With many inputs and outputs, the derivatives fill a table, the **Jacobian**, with a row for each
# output and a column for each input. A forward pass (`jvp`) finds one column, and a reverse pass
# (`vjp`) one row. For f(x) = Ax the Jacobian is A, so we can watch them do it.

# %%
A = np.array([[1.0, 2.0, 3.0, 4.0, 5.0], [6.0, 7.0, 8.0, 9.0, 10.0]])
x = np.ones(5)

columns = [jvp(lambda x: A @ x, [x], [one_input])[1] for one_input in np.eye(5)]
_, backward = vjp(lambda x: A @ x, x)
rows = [backward(one_output)[0] for one_output in np.eye(2)]

print(f"5 inputs and 2 outputs: {len(columns)} forward passes, or {len(rows)} in reverse")
assert np.allclose(np.column_stack(columns), A) and np.allclose(rows, A)

# %% [markdown]
# Training has one output, the loss, and many inputs: the network of lesson 22 would need 203,530
# forward passes for the gradient that one reverse pass gives. The price is memory. Reverse mode
# keeps the values until the backward pass has used them, while forward mode can forget as it goes.
#
# ## Exercise
#
# Do forward mode by hand for y = x·exp(x²), with a tangent after each value. The last one, ẏ, is
# not finished.


# %%
def tangent(x):
    dx = 1
    a = x**2
    da = 2 * x * dx
    b = np.exp(a)
    db = b * da
    return x * db


# %%
hint = "y = x·b has two inputs, and both move with x. How many terms does its tangent need?"
with exercise(hint):
    check_derivative(lambda x: x * np.exp(x**2), tangent, 0.5)
