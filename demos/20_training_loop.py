# %% [markdown]
# # 20. The training loop
#
# Every program that trains a network has the same parts, and `nn` gives them PyTorch's names: a
# *loader* deals out small shuffled batches, a *model* holds the parameters, a *criterion* scores
# its answers, and an *optimizer* makes the update. A batch's gradient is only an estimate of the
# whole, but it is cheap, so this **stochastic** descent takes many steps in each pass, or *epoch*.
#
# We try it where we know the answer: 1,000 points from y = 2x₁ − 3.4x₂ + 4.2, plus a little noise.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

true_w, true_b = np.array([2, -3.4]), 4.2


def train(compiled, seed=0):
    autograd.manual_seed(seed)
    features, labels = nn.datasets.linear(true_w, true_b, n=1000, noise=0.01)
    dataset = nn.data.TensorDataset(features, labels)
    loader = nn.data.DataLoader(dataset, batch_size=10, shuffle=True)

    net = nn.Sequential(nn.Linear(2, 1))
    nn.init.normal_(net[0].weight, std=0.01)
    nn.init.zeros_(net[0].bias)
    criterion = nn.MSELoss()
    optimizer = nn.optim.SGD(net.parameters(), lr=0.03)

    def step(x, y):
        loss = criterion(net(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    if compiled:
        step = autograd.compile(step)

    curve = []
    for epoch in range(1, 4):
        for x, y in loader:
            curve.append(step(x, y).item())
        loss = criterion(net(features), labels)
        print(f"epoch {epoch}, loss {loss:f}")

    error_w = np.abs(net[0].weight.data - true_w).max()
    error_b = abs(net[0].bias.item() - true_b)
    print(f"error in w: {error_w:f}, error in b: {error_b:f}")
    assert max(error_w, error_b) < 0.001
    assert np.isclose(loss.item(), 0.01**2, rtol=0.1)
    return curve


eager = train(compiled=False)

# %% [markdown]
# The loss stops at 0.01², the variance of the noise, which no model can predict. One more line
# runs the same step as machine code, with the same result. The next lesson shows how.

# %%
compiled = train(compiled=True)
assert np.allclose(compiled, eager, rtol=0.01)

_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
ax.semilogy(eager, linewidth=3, alpha=0.5, label="eager")
ax.semilogy(compiled, "k", linewidth=0.7, label="compiled")
ax.axhline(0.01**2, color="C1", linestyle="--", label="the noise's variance")
ax.set(xlabel="step (100 to an epoch)", ylabel="loss on the batch", title="Down to the noise")
ax.legend()
plt.savefig("output/20_training.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# `Linear` computes xWᵀ + b, with one row of W for each output. Give the gradients that
# `loss.backward()` leaves in W and b for this batch. Mind which squared error `MSELoss` is.

# %%
x, y = nn.datasets.linear(true_w, true_b, n=10)


def batch_gradients(W, b):
    delta = x @ W.T + b - y
    return delta.T @ x, delta.sum(axis=0)


# %%
hint = (
    "The answer so far is the gradient of ½ Σ (z − y)². Write down what MSELoss computes for "
    "these ten rows. Which two constants differ?"
)
with exercise(hint):
    check_derivative(lambda W, b: nn.MSELoss()(x @ W.T + b, y), batch_gradients, [[1, 1]], [0])
