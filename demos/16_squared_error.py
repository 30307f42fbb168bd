# %% [markdown]
# # 16. Squared error
#
# For an output z and a target t, E = ½(z − t)². The ½ is there to cancel the 2, so that ∂E/∂z is
# just the miss, z − t. Libraries prefer the mean, (1/n) Σ (z − t)². The two have the same minimum,
# but the mean's gradient is 2/n times the other, so each needs a rate of its own.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, explain, grad, sigmoid
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

outputs, targets = np.array([0.2, 0.9, 0.4, 0.7, 0.5]), np.array([0.0, 1.0, 1.0, 0.0, 1.0])
assert np.allclose(grad(nn.SquaredErrorLoss())(outputs, targets), outputs - targets)
assert np.allclose(grad(nn.MSELoss())(outputs, targets), 2 / 5 * (outputs - targets))

# %% [markdown]
# Behind a sigmoid, z = σ(s) with s = wx, the chain rule has three factors:
#
#     ∂E/∂w = (z − t) · z′(s) · x

# %%
w, x, t = Value(-3.0), Value(2.0), 1.0
s = w * x
z = sigmoid(s)
E = 0.5 * (z - t) ** 2
E.backward()
assert np.isclose(w.grad, (z.data - t) * z.data * (1 - z.data) * x.data)

walkthrough = explain(E, level="named", wrt=w)
walkthrough.save("output/16_steps.html")
walkthrough

# %% [markdown]
# The middle factor is the trouble. This neuron is as wrong as it can be, yet it is saturated, and
# its gradient is tiny. The worst mistakes get the weakest correction.

# %%
sums = Value(np.linspace(-8, 8, 200))
errors = 0.5 * (sigmoid(sums) - t) ** 2
errors.sum().backward()
assert abs(s.grad) < 0.02 * np.abs(sums.grad).max()

_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
ax.plot(sums.data, errors.data, label="error E")
ax.plot(sums.data, -sums.grad, "--", label="push towards the target, −∂E/∂s")
ax.plot([s.data, s.data], [E.data, -s.grad], "ko:", label="our neuron")
ax.set(xlabel="s, with target t = 1", ylabel="error, and its push", title="Very wrong, and stuck")
ax.legend(loc="upper right")
plt.savefig("output/16_squared_error.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# Give ∂E/∂w for a tanh neuron, z = tanh(wx). One of the three factors is missing.


# %%
def tanh_gradient(w, x):
    z = np.tanh(w * x)
    return (z - t) * x


# %%
hint = (
    "Walk back from E to z to s = wx to w, with one factor for each step. Which step has none "
    "yet? The table in lesson 12 has it."
)
with exercise(hint):
    check_derivative(lambda w, x: 0.5 * (np.tanh(w * x) - t) ** 2, tanh_gradient, 0.3, 2, wrt=0)
