# %% [markdown]
# # 15. The dead ReLU
#
# Below 0, a ReLU's slope is exactly 0. If one large update leaves a unit's sum negative for every
# example, no gradient reaches its weights. They stay as they are, so the sum stays negative: the
# unit is **dead**, for good. The dashed edge shows where the gradient stops.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, diagnose, draw, explain
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

w, x, b = Value(0.5), Value(2.0), Value(-3.0)
s = w * x + b
z = s.relu()
E = (z - 1) ** 2
E.backward()
assert z.grad == -2 and w.grad == b.grad == 0

graph = draw(E)
graph.save("output/15_graph.svg")
graph

# %% [markdown]
# Step through it: the error is large, yet the update changes nothing.

# %%
walkthrough = explain(E, level="named", lr=0.1)
walkthrough.save("output/15_steps.html")
walkthrough

# %% [markdown]
# Leaky ReLU and ELU keep a little slope on the left. It is enough to crawl back to life. We start
# the same unit in the same bad place three times, and ask it to learn t = x + 1.

# %%
x = np.linspace(0, 1, 20)[:, None]
t = x + 1

_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
final = {}
for activation, style in (nn.ReLU(), "-"), (nn.LeakyReLU(0.1), "--"), (nn.ELU(1.0), "-."):
    net = nn.Sequential(nn.Linear(1, 1), activation)
    nn.init.constant_(net[0].weight, 0.5)
    nn.init.constant_(net[0].bias, -3)
    optimizer, curve = nn.optim.SGD(net.parameters(), lr=0.1), []
    for _ in range(120):
        loss = nn.MSELoss()(net(x), t)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        curve.append(loss.item())
    name = type(activation).__name__
    final[name] = loss
    ax.plot(curve, style, label=name)
ax.set(xlabel="step", ylabel="mean squared error", title="Only the ReLU never recovers")
ax.legend()
plt.savefig("output/15_dead_relu.png", dpi=150)

assert np.isclose(final["ReLU"].item(), np.mean(t**2))  # it still answers 0 to everything
assert final["LeakyReLU"] < 0.05 and final["ELU"] < 0.05

report = diagnose(final["ReLU"])
print(report)
assert report.findings[0].kind == "dead"

# %% [markdown]
# ## Exercise
#
# The leak can be learnt too. For z = s if s > 0, else a·s, give ∂z/∂s and ∂z/∂a.


# %%
def slopes(s, a):
    return (1, 0) if s > 0 else (0, 0)


# %%
hint = (
    "The case s > 0 is right. In the other case, z is a plain product. What does a product send "
    "back to each of its factors?"
)
with exercise(hint):
    check_derivative(lambda s, a: np.where(s > 0, s, a * s), slopes, -2.0, 0.1)
