# %% [markdown]
# # 14. The zig-zag
#
# For one example, a neuron's weights have the gradients δ·x₁, δ·x₂, … with the same δ. If the
# inputs come from sigmoids they are all positive, so the gradients all have the sign of δ. One
# step can raise every weight or lower every weight, but never raise one and lower another.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, explain, sigmoid, tanh
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

w1, w2, x1, x2 = Value(-1.0), Value(1.0), Value(0.9), Value(0.4)
s = w1 * x1 + w2 * x2
E = 0.5 * (s - 0.5) ** 2
walkthrough = explain(E, level="named", wrt=[w1, w2], lr=0.5)
walkthrough.save("output/14_steps.html")
walkthrough

# %% [markdown]
# Both weights went up. Now let descent run, from a start where one weight is too low and the other
# too high.

# %%
earlier = np.array([[2.0, -0.3], [-0.3, 2.0]])  # the sums of the layer before, for two examples
start, goal = np.array([-1.0, 1.0]), np.array([1.0, -1.0])


def descend(X, ax):
    def loss(w, rows=slice(None)):
        return 0.5 * ((X[rows] @ w - X[rows] @ goal) ** 2).mean()

    w, path = Value(start), [start]
    for i in [0, 1] * 15:
        w.grad = 0
        loss(w, i).backward()
        w.data -= 0.8 * w.grad
        path.append(w.data.copy())
    nn.plot_descent(loss, path, ax=ax)
    return np.array(path)


# %% [markdown]
# Our goal needs exactly that: w₁ up and w₂ down. Behind sigmoids, descent has to tack like a boat
# against the wind. Tanh is centred on 0, so its outputs have both signs and the way is open.

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(9, 4.4), layout="constrained")
zigzag, direct = descend(sigmoid(earlier), left), descend(tanh(earlier), right)
left.set_title("Inputs from sigmoids: all positive")
right.set_title("Inputs from tanh: both signs")
plt.savefig("output/14_zigzag.png", dpi=150)

assert (np.diff(zigzag, axis=0).prod(axis=1) >= 0).all()  # the weights always move together
assert (np.diff(direct, axis=0).prod(axis=1) < 0).any()
assert np.linalg.norm(zigzag[15] - goal) > 10 * np.linalg.norm(direct[15] - goal)

# %% [markdown]
# ## Exercise
#
# Centring cures it as well. Give the gradient of ½(wᵀ(x − ½) − 1)² with respect to w.

# %%
x = np.array([0.9, 0.2])


def centred_gradient(w):
    delta = w @ (x - 0.5) - 1
    return delta * x


# %%
hint = (
    "A weight's gradient is δ times whatever that weight multiplies. Look at the line for delta: "
    "what does w multiply there?"
)
with exercise(hint):
    check_derivative(lambda w: 0.5 * (w @ (x - 0.5) - 1) ** 2, centred_gradient, start)
