# %% [markdown]
# # 17. Cross-entropy
#
# When the outputs z are probabilities, E = −Σ t log z measures how surprised the model is by the
# truth. With two classes the probabilities are z and 1 − z, and
#
#     E = −t log z − (1 − t) log(1 − z),    ∂E/∂z = (z − t) / (z(1 − z))
#
# The denominator is the sigmoid's slope. Behind a sigmoid the two cancel, leaving ∂E/∂s = z − t.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, draw, explain, grad, sigmoid, softmax
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

scores, truth = np.array([[2.0, 0.5, -1.0]]), np.array([[0.0, 1.0, 0.0]])
assert np.isclose(nn.CrossEntropyLoss()(scores, truth).item(), -np.log(softmax(scores)[0, 1]))

s, t = Value(-6.0), 1.0
z = sigmoid(s)
E = nn.BCELoss()(z, t)
E.backward()
assert np.isclose(z.grad, (z.data - t) / (z.data * (1 - z.data)))
assert np.isclose(s.grad, z.data - t)

graph = draw(E)
graph.save("output/17_graph.svg")
graph

# %%
walkthrough = explain(E)
walkthrough.save("output/17_steps.html")
walkthrough

# %% [markdown]
# A huge factor meets a tiny one, and the gradient comes through whole. Now race the two losses from
# this saturated start, s = −6 with t = 1, at a rate of 0.5, until z reaches 0.5.


# %%
def race(criterion):
    path = [-6.0]
    while sigmoid(path[-1]) < 0.5:
        path.append(path[-1] - 0.5 * grad(lambda s: criterion(sigmoid(s), t))(path[-1]))
    return sigmoid(np.array(path))


slow, quick = race(nn.SquaredErrorLoss()), race(nn.BCELoss())
print(f"Squared error takes {len(slow) - 1} steps, and cross-entropy {len(quick) - 1}")
assert (len(slow) - 1, len(quick) - 1) == (850, 14)

_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
ax.plot(quick, label=f"cross-entropy: {len(quick) - 1} steps")
ax.plot(slow, "--", label=f"squared error: {len(slow) - 1} steps")
ax.axhline(0.5, color="0.5", linestyle=":")
ax.set(xlabel="step", ylabel="output z", title="Escaping from a confident mistake")
ax.legend(loc="center")
plt.savefig("output/17_race.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# The same cancelling happens behind a softmax. For z = softmax(s), the answer below is ∂E/∂z.
# Give ∂E/∂s.

# %%
target = np.array([0.1, 0.7, 0.2])


def score_gradient(s):
    return -target / softmax(s)


# %%
hint = (
    "Take the logarithm first: log zₖ = sₖ − log Σⱼ exp(sⱼ). Differentiate each of the two terms "
    "by one score, and use that the targets add up to 1."
)
with exercise(hint):
    check_derivative(lambda s: -target @ np.log(softmax(s)), score_gradient, scores[0])
