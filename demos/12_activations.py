# %% [markdown]
# # 12. Activations
#
# Without activations, layers would collapse: a linear map of a linear map is linear. Going
# backward, an activation z = f(s) multiplies the gradient by its slope z′, so the slope decides
# how well a network learns.
#
#     sigmoid      1 / (1 + e⁻ˢ)                    z′ = z(1 − z)
#     tanh         2σ(2s) − 1                       z′ = 1 − z²
#     ReLU         s if s > 0, else 0               z′ = 1, else 0
#     Leaky ReLU   s if s > 0, else 0.1s            z′ = 1, else 0.1
#     ELU          s if s > 0, else α(eˢ − 1)       z′ = 1, else z + α

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, manual_seed, sigmoid
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

leak, alpha = 0.1, 1.0
activations = {
    "sigmoid": (nn.Sigmoid(), lambda z: z * (1 - z)),
    "tanh": (nn.Tanh(), lambda z: 1 - z**2),
    "ReLU": (nn.ReLU(), lambda z: np.where(z > 0, 1, 0)),
    f"Leaky ReLU, slope {leak}": (nn.LeakyReLU(leak), lambda z: np.where(z > 0, 1, leak)),
    f"ELU, α = {alpha}": (nn.ELU(alpha), lambda z: np.where(z > 0, 1, z + alpha)),
}

# %% [markdown]
# Each slope can be had from the output z alone, which the forward pass has already computed. Each
# z depends on its own s only, so one backward pass from their sum gives the whole curve.

# %%
_, panels = plt.subplots(2, 5, figsize=(11, 4.4), sharex=True, sharey="row", layout="constrained")
for (name, (f, slope)), (top, bottom) in zip(activations.items(), panels.T, strict=True):
    s = Value(np.linspace(-4, 4, 400))
    z = f(s)
    z.sum().backward()
    assert np.allclose(s.grad, slope(z.data))

    top.plot(s.data, z.data)
    bottom.plot(s.data, s.grad, "C1")
    top.set(title=name, ylim=(-1.3, 2.3))
    bottom.set(xlabel="s")
    top.grid(alpha=0.3)
    bottom.grid(alpha=0.3)
panels[0, 0].set_ylabel("output z")
panels[1, 0].set_ylabel("slope z′")
plt.savefig("output/12_activations.png", dpi=150)

# %% [markdown]
# The next three lessons each take up a flaw that this picture shows: slopes that fade to 0,
# outputs that are all positive, and a slope that is exactly 0.
#
# ## Exercise
#
# SiLU, z = s·σ(s), is a smooth cousin of ReLU. Finish its slope.


# %%
def silu_slope(s):
    return sigmoid(s)


# %%
hint = (
    "s enters twice: as a factor, and inside σ. The answer so far holds σ(s) still. Now hold the "
    "first factor still, and take σ's slope from the table above."
)
with exercise(hint):
    check_derivative(nn.SiLU(), silu_slope, 1.0)

# %% [markdown]
# ## In the playground
#
# The same network learns the same two moons, with each of three activations. The ReLU's page is
# below, and all are in `output/`, as `12_relu.html`, `12_tanh.html` and `12_sigmoid.html`.
#
# 1. Train each at 10× speed until the loss settles. Which boundary has corners? Find the line
#    behind one of them in the squares of the hidden units.
# 2. Press Reset, and train each at 1×. Which is the last to bend its boundary? Explain that from
#    the slopes above.
# 3. On the ReLU's page, pause, click a point that lies in the blank part of some unit's square, and
#    walk through backprop. What gradient do that unit's weights get? And with tanh?

# %%
moons = nn.datasets.moons(200, noise=0.1, seed=0)
for activation in "sigmoid", "tanh", "relu":
    manual_seed(0)
    net = nn.MLP(2, [6, 1], activation)
    optimizer = nn.optim.SGD(net.parameters(), lr=0.5)
    page = nn.playground(net, nn.BCEWithLogitsLoss(), optimizer, moons)
    page.save(f"output/12_{activation}.html")
page
