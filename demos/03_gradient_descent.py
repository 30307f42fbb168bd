# %% [markdown]
# # 3. Why a step downhill helps
#
# Close to w, a smooth loss is almost its tangent: E(w + Δ) ≈ E(w) + g·Δ, where g = ∂E/∂w. This is
# the first-order Taylor expansion. Gradient descent chooses Δ = −ηg, and so
#
#     E(w − ηg) ≈ E(w) − ηg²
#
# A square is never negative. Unless g is 0, a small enough rate η must lower the loss.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from autograd import grad
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)


def E(w):
    return w**4 / 4 - w**2 + 0.4 * w + 2


slope = grad(E)  # a function that runs the backward pass for us

w = 1.9
g = slope(w)
for rate in 0.001, 0.01, 0.1, 1.5:
    print(f"η = {rate:<5}  promised {-rate * g**2:+8.4f}  got {E(w - rate * g) - E(w):+8.4f}")
assert np.isclose(E(w - 0.001 * g) - E(w), -0.001 * g**2, rtol=0.01)
assert E(w - 1.5 * g) > E(w)

# %% [markdown]
# The promise is only about the neighbourhood. Descent stops wherever the ground is flat: in a
# **local** minimum, which need not be the **global** one. The start decides which.


# %%
def descend(w):
    path = [w]
    for _ in range(100):
        path.append(path[-1] - 0.05 * slope(path[-1]))
    return np.array(path)


local, best = descend(2.3), descend(0.0)
assert abs(slope(local[-1])) < 1e-4 and abs(slope(best[-1])) < 1e-4
assert E(best[-1]) < E(local[-1]) - 1

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
rates = np.linspace(0, 1.25, 200)
left.plot(rates, E(w - rates * g), label="E(w − ηg)")
left.plot(rates[:26], E(w) - rates[:26] * g**2, "--", label="Taylor: E(w) − ηg²")
left.axhline(E(w), color="0.5", linestyle=":", label="before the step")
left.set(xlabel="rate η", ylabel="loss after one step", title="Small steps keep the promise")
left.legend()
ws = np.linspace(-2.4, 2.4, 200)
right.plot(ws, E(ws), color="0.6")
right.plot(best, E(best), "o", markersize=4, label="from 0, to the global minimum")
right.plot(local, E(local), "s", markersize=4, label="from 2.3, to a local one")
right.set(xlabel="w", ylabel="E(w)", title="The start picks the valley")
right.legend()
plt.savefig("output/03_descent.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# The best rate lies where the solid curve on the left is flat. Its slope is −g² only at η = 0.
# Write the derivative of E(w − ηg) with respect to η, for any η.


# %%
def slope_in_rate(rate):
    return -(g**2)


# %%
hint = (
    "Call the place where the step lands u = w − ηg, in which w and g are fixed. The chain rule "
    "needs two factors: how E changes with u, and how u changes with η."
)
with exercise(hint):
    check_derivative(lambda rate: E(w - rate * g), slope_in_rate, 0.1)
