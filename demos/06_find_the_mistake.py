# %% [markdown]
# # 6. Find the mistake
#
# A loss and its gradient are often copied into notes separately, and drift apart. This pair is a
# common sight. Can both lines be right?
#
#     J = +½ Σ [y log h + (1 − y) log(1 − h)],    h = σ(θᵀx)
#     ∇J = Σ x(h − y)

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from autograd import grad, sigmoid
from autograd.testing import GradientMismatch, check_derivative, exercise

Path("output").mkdir(exist_ok=True)

rng = np.random.default_rng(0)
X, y = rng.normal(size=(20, 3)), rng.integers(0, 2, 20)
theta = np.array([0.5, -1.0, 0.2])


def printed_loss(theta):
    h = sigmoid(X @ theta)
    return 0.5 * (y * np.log(h) + (1 - y) * np.log(1 - h)).sum()


def printed_gradient(theta):
    return X.T @ (sigmoid(X @ theta) - y)


factor = None
try:
    check_derivative(printed_loss, printed_gradient, theta)
except GradientMismatch as mismatch:
    print(mismatch)
    factor = mismatch.factor
assert np.isclose(factor, -2)

# %% [markdown]
# How does the checker know? Try many θ, and plot one gradient against the other. A wrong formula
# would scatter. These points lie on a line, so only a constant is off.

# %%
thetas = rng.normal(size=(20, 3))
engine = np.ravel([grad(printed_loss)(theta) for theta in thetas])
printed = np.ravel([printed_gradient(theta) for theta in thetas])

_, ax = plt.subplots(figsize=(5.5, 4), layout="constrained")
ax.plot(engine, printed, "o", markersize=4, label=f"found: slope {factor:.0f}")
ax.axline((0, 0), slope=1, color="0.5", linestyle="--", label="if they agreed: slope 1")
ax.set(xlabel="gradient of the printed loss", ylabel="printed gradient", title="Off by a constant")
ax.legend()
plt.savefig("output/06_mistake.png", dpi=150)

# %% [markdown]
# The factor −2 holds two slips. The ½ has strayed in from the squared error, and merely rescales
# the rate. The lost minus is serious: descent on this J would make the true labels *less* likely.

# %%
print(check_derivative(lambda theta: -2 * printed_loss(theta), printed_gradient, theta))

# %% [markdown]
# ## Exercise
#
# The same notes give this gradient for the mean squared error. Run the check, explain the factor
# that it reports, and mend the formula.


# %%
def mse_gradient(theta):
    return X.T @ (y - X @ theta)


# %%
hint = (
    "Differentiate (y − θx)² for one example, and keep every factor that the chain rule gives. "
    "Then ask what a mean over 20 examples does that a sum does not."
)
with exercise(hint):
    check_derivative(lambda theta: ((y - X @ theta) ** 2).mean(), mse_gradient, theta)
