# %% [markdown]
# # 9. The perceptron
#
# The oldest learning neuron answers ±1: y = sign(wᵀx), with sign(0) = 1. A step has no slope to
# follow, so its loss looks behind the step, at how far each mistake lies on the wrong side:
#
#     E = −Σ y·wᵀx    over the points with y·wᵀx ≤ 0
#
# One such point has the gradient −y·x, so descent is the rule w ← w + η·y·x.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, explain, relu
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

rng = np.random.default_rng(3)
y = np.resize([1, -1], 40)
points = rng.normal(np.where(y[:, None] == 1, [2, 2], [0, -0.5]), 0.6)
X = np.column_stack([np.ones(40), points])

sign, criterion = nn.Sign(), nn.PerceptronLoss()
assert sign(0.0).item() == 1

# %% [markdown]
# Here is one update, for a point of class 1 whose sum s is negative. It adds a share of x to w.


# %%
def on_one_mistake():
    w, x, y = Value([1.0, -2.0]), Value([1.0, 1.0], requires_grad=False), 1
    s = w @ x
    E = -y * s
    return explain(E, lr=0.25)


walkthrough = on_one_mistake()
walkthrough.save("output/09_steps.html")
walkthrough

# %% [markdown]
# Mind the ≤. At w = 0 every point lies on the border. With < none would count as a mistake, and
# learning would never begin. If some line separates the classes, this loop is sure to end.

# %%
w, rate, mistakes = Value(np.zeros(3)), 0.5, []
while len(wrong := np.flatnonzero(y * (X @ w.data) <= 0)):
    mistakes.append(len(wrong))
    i = wrong[0]
    w.grad = 0
    criterion(X[i] @ w, y[i]).backward()
    assert np.allclose(w.grad, -y[i] * X[i])
    w.data -= rate * w.grad

print(f"No mistake is left after {len(mistakes)} updates: w = {w.data.round(2)}")
assert mistakes[0] == len(X)
assert (sign(X @ w).data == y).all()

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
left.plot([*mistakes, 0], "o-")
left.set(xlabel="update", ylabel="misclassified points", title="From w = 0 to no mistakes")
left.locator_params(integer=True)
nn.plot_decision_boundary(lambda points: points @ w[1:] + w[0], points, y, ax=right)
right.set_title("It stops at the first line that works")
plt.savefig("output/09_perceptron.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# That line may graze a point. The *hinge* loss, Σ max(0, 1 − y·wᵀx), asks for a margin as well.
# Change the perceptron's gradient into the hinge's.


# %%
def hinge_gradient(w):
    counted = y * (X @ w) <= 0
    return -y[counted] @ X[counted]


# %%
hint = (
    "Sketch max(0, 1 − m) against m = y·wᵀx. For which m does it slope, and how does that slope "
    "compare with the perceptron's?"
)
with exercise(hint):
    check_derivative(lambda w: relu(1 - y * (X @ w)).sum(), hinge_gradient, w.data)
