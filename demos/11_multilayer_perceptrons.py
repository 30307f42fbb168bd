# %% [markdown]
# # 11. Multilayer perceptrons
#
# Put neurons side by side to make a layer, and feed each layer to the next. The neurons in a layer
# are its **width**, and the number of layers is the **depth**. How does such a network learn, and
# what can it express?

# %%
import itertools
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from autograd import draw, explain, grad, relu, sigmoid
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)
autograd.manual_seed(0)

diagram = draw(nn.MLP(3, [5, 5, 1], "sigmoid"))
diagram.save("output/11_network.svg")
diagram

# %% [markdown]
# Backpropagation takes it one neuron at a time. In this smaller network, watch each hidden neuron
# wait for both outputs before it passes anything on.

# %%
small = nn.scalar.MLP(2, [2, 2], "sigmoid")
z1, z2 = small([0.5, -1.0])
E = 0.5 * (z1 - 1) ** 2 + 0.5 * (z2 + 1) ** 2

walkthrough = explain(E, lr=0.1)
walkthrough.save("output/11_steps.html")
walkthrough

# %% [markdown]
# **Any Boolean function.** Give each row of the truth table a threshold unit that fires for that
# row alone: its weights are +1 where the row has a 1, and −1 elsewhere. The output unit is an OR
# of the rows that should give 1. Here are all 256 functions of three inputs.

# %%
threshold = nn.Threshold()
rows = np.array(list(itertools.product([0, 1], repeat=3)))
detectors = threshold(rows @ (2 * rows - 1).T - rows.sum(axis=1))
for table in itertools.product([0, 1], repeat=8):
    assert (threshold(detectors @ np.array(table) - 0.5).data == table).all()

# %% [markdown]
# **Any continuous function on a closed, bounded set.** A steep sigmoid is a stair. Give each hidden
# unit a short stretch of the axis, and a stair as high as the function climbs there. More width
# makes finer stairs, and the error as small as we like. This shows that good weights exist, not
# that descent will find them.


# %%
def target(x):
    return np.sin(2 * np.pi * x) + x


def staircase(x, width):
    edges = np.linspace(0, 1, width + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    return target(0) + sigmoid(12 * width * (x[:, None] - centres)) @ np.diff(target(edges))


x = np.linspace(0, 1, 1025)
errors = [np.abs(staircase(x, width) - target(x)).max() for width in (5, 20, 80)]
print("Largest error at widths 5, 20 and 80:", np.round(errors, 3))
assert errors[0] > 3 * errors[1] > 9 * errors[2]

# %% [markdown]
# **Depth is cheaper than width.** Two ReLUs, max(0, s), can fold the interval in half, and each
# further layer folds it again. So d layers make 2ᵈ straight pieces, of slope ±2ᵈ, from 2d units.
# A single layer would need about one unit for every piece.


# %%
def folded(x, depth):
    for _ in range(depth):
        x = 2 * relu(x) - 4 * relu(x - 0.5)
    return x


midpoints = (np.arange(16) + 0.5) / 16
assert np.allclose(grad(lambda x: folded(x, 4).sum())(midpoints), [16, -16] * 8)

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
left.plot(x, target(x), "k:", label="target")
for width, depth in (5, 4), (20, 1):
    left.plot(x, staircase(x, width), label=f"{width} sigmoids")
    right.plot(x, folded(x, depth), label=f"depth {depth}: {2**depth} pieces")
left.set(xlabel="x", ylabel="output", title="Width adds detail")
right.set(xlabel="x", ylabel="output", title="Depth multiplies it", ylim=(0, 1.2))
left.legend(loc="upper right", bbox_to_anchor=(0.88, 1))
right.legend(ncols=2, loc="upper center")
plt.savefig("output/11_width_and_depth.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# A network with one input and one hidden layer is y = Σ vⱼ·σ(wⱼx + bⱼ). Give dy/dx.

# %%
w, b, v = np.array([[1.0, -2.0, 3.0], [0.5, 0.0, -1.0], [2.0, 1.0, -1.0]])


def network_slope(x):
    h = sigmoid(w * x + b)
    return v @ (h * (1 - h))


# %%
hint = (
    "Follow one path, from x to sⱼ = wⱼx + bⱼ to hⱼ to y. It has three edges. Which edge's local "
    "derivative is not in the answer yet?"
)
with exercise(hint):
    check_derivative(lambda x: v @ sigmoid(w * x + b), network_slope, 0.5)
