# %% [markdown]
# # 5. Logistic regression
#
# To answer yes or no, squash the line's output into a probability with the sigmoid,
# σ(s) = 1 / (1 + e⁻ˢ). Its slope is σ(1 − σ), so
#
#     h = σ(θᵀx),    ∂h/∂θ = h(1 − h)·x

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from autograd import Value, explain, grad, jacobian, sigmoid
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

rng = np.random.default_rng(0)
y = np.arange(60) % 2
x = rng.normal(2 * y - 1, 0.8)
X = np.column_stack([np.ones(60), x])


def h(theta):
    return sigmoid(X @ theta)


start = np.array([1.0, -4.0])  # sure of itself, and wrong
p = h(start)
assert np.allclose(jacobian(h)(start), (p * (1 - p))[:, None] * X)

# %% [markdown]
# We could keep the squared error. Then every term of the gradient carries h(1 − h), which is
# almost 0 whenever the model is sure, even when it is wrong. The negative log-likelihood asks
# instead how probable the model finds the true labels, and its logarithm cancels that factor:
#
#     J = ½ Σ (h − y)²                         ∇J = Σ x(h − y)·h(1 − h)
#     J = −Σ [y log h + (1 − y) log(1 − h)]    ∇J = Σ x(h − y)


# %%
def squared_error(theta):
    return 0.5 * ((h(theta) - y) ** 2).sum()


def log_loss(theta):
    return -(y * np.log(h(theta)) + (1 - y) * np.log(1 - h(theta))).sum()


assert np.allclose(grad(squared_error)(start), X.T @ ((p - y) * p * (1 - p)))
assert np.allclose(grad(log_loss)(start), X.T @ (p - y))

# %% [markdown]
# Watch it cancel for one example whose label is 1, so that J = −log h.


# %%
def on_one_example():
    theta, x = Value(-1.0), Value(2.0)
    s = theta * x
    h = sigmoid(s)
    J = -np.log(h)
    return explain(J, level="named", wrt=theta)


walkthrough = on_one_example()
walkthrough.save("output/05_steps.html")
walkthrough

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
xs = np.linspace(-3, 3, 200)
left.plot(x, y, "k|", markersize=10)
left.plot(xs, sigmoid(start[0] + start[1] * xs), ":", color="0.5", label="start")
steps_needed = {}
for name, loss, style in ("squared error", squared_error, "--"), ("log loss", log_loss, "-"):
    theta, accuracy = start, []
    for _ in range(300):
        accuracy.append(np.mean((h(theta) > 0.5) == y))
        theta = theta - 0.02 * grad(loss)(theta)
    steps_needed[name] = next(step for step, share in enumerate(accuracy) if share > 0.8)
    left.plot(xs, sigmoid(theta[0] + theta[1] * xs), style, label=name)
    right.plot(accuracy, style, label=name)
left.set(xlabel="x", ylabel="h = P(y = 1)", title="Both losses find a fit")
right.set(xlabel="step", ylabel="accuracy", title="One gets there far sooner")
left.legend(loc="center left")
right.legend()
plt.savefig("output/05_logistic.png", dpi=150)

print("Steps to 80% accuracy:", steps_needed)
assert steps_needed["squared error"] > 10 * steps_needed["log loss"]

# %% [markdown]
# ## Exercise
#
# Suppose that missing a yes costs five times as much as missing a no, so each example's term of
# the log loss is multiplied by its `cost`. Give the gradient.

# %%
cost = np.where(y == 1, 5, 1)


def weighted_gradient(theta):
    return X.T @ (h(theta) - y)


# %%
def weighted_loss(theta):
    return -(cost * (y * np.log(h(theta)) + (1 - y) * np.log(1 - h(theta)))).sum()


hint = (
    "Start with one example. What does a constant factor in its loss do to its gradient? Then "
    "find the array that has one entry for each example, before Xᵀ adds them up."
)
with exercise(hint):
    check_derivative(weighted_loss, weighted_gradient, np.ones(2))
