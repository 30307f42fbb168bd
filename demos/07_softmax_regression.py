# %% [markdown]
# # 7. Softmax regression
#
# With K classes, each gets its own weights θₖ and a score θₖᵀx. Softmax turns the scores into
# probabilities, and cross-entropy charges −log of the one given to the true class:
#
#     P(k | x) = exp(θₖᵀx) / Σⱼ exp(θⱼᵀx),    J = −Σ log P(y | x)
#     ∇ for class k = −Σ x·(1{y = k} − P(k | x))
#
# As with two classes, the gradient is the input times (prediction − truth).

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, explain, grad, softmax
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

rng = np.random.default_rng(0)
y = np.arange(90) % 3
points = rng.normal(np.array([[-1.5, -1], [1.5, -1], [0, 1.5]])[y], 0.7)
onehot = np.eye(3)[y]  # 1{y = k}, with a column for each class


def with_ones(points):
    return np.column_stack([np.ones(len(points)), points])


X = with_ones(points)


def J(theta):
    return -(onehot * np.log(softmax(X @ theta))).sum()


def gradient(theta):
    return -X.T @ (onehot - softmax(X @ theta))


theta = np.zeros((3, 3))  # column k is θₖ
print(check_derivative(J, gradient, theta))

# %% [markdown]
# Here is where (prediction − truth) comes from, for one example of class 0. Each exponential
# reaches the loss through the total, and the true class's also reaches it directly.

# %%
s = Value([2.0, 1.0, 0.1])
e = np.exp(s)
total = e.sum()
L = -np.log(e[0] / total)
L.backward()
assert np.allclose(s.grad, softmax(s.data) - [1, 0, 0])

walkthrough = explain(L)
walkthrough.save("output/07_steps.html")
walkthrough

# %% [markdown]
# The probabilities add up to 1, so what one class gains the others lose: the K gradients add up
# to 0. Two classes tie where their scores are equal, which makes every border a straight line.

# %%
for _ in range(200):
    theta -= 0.01 * grad(J)(theta)
assert np.allclose(grad(J)(theta).sum(axis=1), 0)

accuracy = np.mean((X @ theta).argmax(axis=1) == y)
assert accuracy > 0.9
ax = nn.plot_decision_boundary(lambda points: with_ones(points) @ theta, points, y)
ax.set_title(f"Three classes, straight borders: {accuracy:.0%} right")
plt.savefig("output/07_softmax.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# Dividing the scores by a *temperature* of 4 makes the probabilities softer. Give the gradient.
# The 4 turns up in two places.


# %%
def softened_gradient(theta):
    return -X.T @ (onehot - softmax(X @ theta))


# %%
hint = (
    "Call u = θ/4. You already have the gradient of J at any point. At which point is it needed "
    "now, and what is ∂u/∂θ?"
)
with exercise(hint):
    check_derivative(lambda theta: J(theta / 4), softened_gradient, theta)
