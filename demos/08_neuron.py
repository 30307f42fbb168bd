# %% [markdown]
# # 8. A neuron
#
# A neuron takes a weighted sum of its inputs, then passes it through an *activation* f:
#
#     s = w₁x₁ + w₂x₂ + b,    z = f(s)
#
# We have met two already. Linear regression has f(s) = s, and logistic regression has f = σ.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from autograd import Value, draw, explain, sigmoid
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

x1, x2 = Value(2.0), Value(-1.0)
w1, w2, b = Value(1.0), Value(2.0), Value(0.5)
s = w1 * x1 + w2 * x2 + b
z = sigmoid(s)
z.backward()

graph = draw(z)
graph.save("output/08_graph.svg")
graph

# %% [markdown]
# One number, δ = ∂z/∂s, comes back through the activation. The sum hands it unchanged to every
# term, and each product multiplies it by the *other* factor. So a weight's gradient is δ times
# its input: a weight whose input is 0 learns nothing.

# %%
delta = z.data * (1 - z.data)
assert np.allclose([w1.grad, w2.grad, b.grad], [delta * x1.data, delta * x2.data, delta])

walkthrough = explain(z)
walkthrough.save("output/08_steps.html")
walkthrough

# %% [markdown]
# Over the plane of inputs, a neuron is a ramp. The weights point straight up it, their length sets
# how steep it is, and the bias slides it along.

# %%
grid = np.meshgrid(np.linspace(-3, 3, 100), np.linspace(-3, 3, 100))
heights = sigmoid(w1.data * grid[0] + w2.data * grid[1] + b.data)

figure, ax = plt.subplots(figsize=(5.2, 4), layout="constrained")
figure.colorbar(ax.contourf(*grid, heights, np.linspace(0, 1, 11), cmap="Blues", alpha=0.7))
ax.clabel(ax.contour(*grid, heights, [0.5], colors="k"), fmt="z = %.1f", manual=[(-2, 0.75)])
ax.arrow(-0.1, -0.2, w1.data, w2.data, width=0.05, color="C1", length_includes_head=True)
ax.text(1, 1.8, "w", fontsize=14)
ax.set(xlabel="x₁", ylabel="x₂", title="z = σ(x₁ + 2x₂ + 0.5)", aspect="equal")
plt.savefig("output/08_ramp.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# In a network, a neuron's inputs are other neurons' outputs, and they need gradients too. Give
# ∂z/∂x for the vector x.


# %%
def input_gradient(x, w):
    z = sigmoid(w @ x)
    return z * (1 - z) * x


# %%
hint = (
    "Write s = w₁x₁ + w₂x₂. If x₁ grows by a little, by how much does s grow? Compare that with "
    "the last factor of the answer."
)
with exercise(hint):
    check_derivative(lambda x, w: sigmoid(w @ x), input_gradient, [2.0, -1.0], [1.0, 3.0], wrt=0)
