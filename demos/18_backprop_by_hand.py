# %% [markdown]
# # 18. Backpropagation by hand
#
# You now know all that the engine does. To prove it, do its job for a two-layer network in plain
# NumPy. With one example in each row, a layer S = XW + b has the three rules that we derived in
# lesson 11b. Given δ = ∂E/∂S,
#
#     ∂E/∂W = Xᵀδ,    ∂E/∂b = the sum of δ's rows,    ∂E/∂X = δWᵀ
#
# If you forget where a transpose goes, remember that a gradient has the shape of its variable.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, explain, sigmoid
from autograd.testing import check_backward, check_derivative, exercise

Path("output").mkdir(exist_ok=True)

X, T = nn.datasets.moons(100, seed=0)
T = T[:, None]  # a column, like the outputs
rng = np.random.default_rng(0)
parameters = [rng.normal(size=(2, 8)), np.zeros(8), rng.normal(size=(8, 1)), np.zeros(1)]


def forward(X, W1, b1, W2, b2):
    H = np.tanh(X @ W1 + b1)
    return H, sigmoid(H @ W2 + b2)


def loss(W1, b1, W2, b2):
    _, Z = forward(X, W1, b1, W2, b2)
    return -(T * np.log(Z) + (1 - T) * np.log(1 - Z)).mean()


def backward(W1, b1, W2, b2):
    H, Z = forward(X, W1, b1, W2, b2)
    delta2 = (Z - T) / len(X)  # through the mean, the cross-entropy and the sigmoid
    delta1 = (delta2 @ W2.T) * (1 - H**2)  # through the second layer, then the tanh
    return X.T @ delta1, delta1.sum(axis=0), H.T @ delta2, delta2.sum(axis=0)


# %% [markdown]
# Match each line of `backward` with the engine's steps for the same network.


# %%
def by_the_engine():
    W1, b1, W2, b2 = map(Value, parameters)
    S1 = X @ W1 + b1
    H = np.tanh(S1)
    S2 = H @ W2 + b2
    E = nn.BCEWithLogitsLoss()(S2, T)  # the sigmoid, the cross-entropy and the mean
    return explain(E)


walkthrough = by_the_engine()
walkthrough.save("output/18_steps.html")
walkthrough

# %% [markdown]
# A wrong backward pass often still learns, only worse, so a falling loss proves nothing. The
# checker runs `loss` on Values and `backward` on plain arrays, and compares every entry.

# %%
print(check_derivative(loss, backward, *parameters))

curve = []
for _ in range(1000):
    curve.append(loss(*parameters))
    parameters = [p - 0.5 * g for p, g in zip(parameters, backward(*parameters), strict=True)]
assert np.mean((forward(X, *parameters)[1] > 0.5) == T) > 0.98

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
left.plot(curve)
left.set(xlabel="step", ylabel="cross-entropy", title="Trained without the engine")
nn.plot_decision_boundary(lambda points: forward(points, *parameters)[1], X, T[:, 0], ax=right)
right.set_title("Eight hidden units bend the border")
plt.savefig("output/18_by_hand.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# Write the backward pass of one layer, relu(XW + b). It gets G, the gradient of the layer's
# output, and returns the gradients of X, W and b. The attempt below has two mistakes.


# %%
def layer_backward(G, X, W, b):
    delta = G
    return delta @ W, X.T @ delta, delta.sum(axis=0)


# %%
hint = (
    "G is the gradient after the ReLU, but the three rules need the one before it. Then suppose "
    "that W were 3 by 4: which of your products would no longer fit?"
)
with exercise(hint):
    inputs = rng.normal(size=(5, 3)), rng.normal(size=(3, 3)), rng.normal(size=3)
    check_backward(lambda X, W, b: (X @ W + b).relu(), layer_backward, *inputs)
