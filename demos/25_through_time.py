# %% [markdown]
# # 25. Backprop through time
#
# A **recurrent network** reads a sequence one item at a time. It keeps a state h, and updates it
# with the same weights at every step:
#
#     hₜ = tanh(u·xₜ + w·hₜ₋₁)
#
# Written out, or *unrolled*, three steps are a network of three layers that share u and w. So
# backpropagation through time is plain backpropagation on that graph.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from autograd import Value, draw, explain
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

u, w = Value(0.5), Value(0.8)
xs = [1, 2, -1]
x1, x2, x3 = (Value(x, requires_grad=False) for x in xs)
h1 = np.tanh(u * x1)  # the state starts at 0
h2 = np.tanh(u * x2 + w * h1)
h3 = np.tanh(u * x3 + w * h2)
E = 0.5 * (h3 - 1) ** 2
E.backward()

graph = draw(E, level="named")
graph.save("output/25_graph.svg")
graph

# %% [markdown]
# Go back from the last step, with δₜ for the gradient of the sum inside tanh. Each step adds its
# share to the gradients of both weights, and hands δₜ·w to the step before it.

# %%
hs = [0, h1.item(), h2.item(), h3.item()]
du, dw, dh = 0, 0, hs[3] - 1
for t in 3, 2, 1:
    delta = dh * (1 - hs[t] ** 2)
    du += delta * xs[t - 1]
    dw += delta * hs[t - 1]
    dh = delta * w.item()
assert np.allclose([du, dw], [u.grad, w.grad])

walkthrough = explain(E, level="named")
walkthrough.save("output/25_steps.html")
walkthrough

# %% [markdown]
# `nn.RNN` is this loop, with matrices for u and w.

# %%
rnn = nn.RNN(1, 1, bias=False)
rnn.load_state_dict({"weight_ih_l0": [[0.5]], "weight_hh_l0": [[0.8]]})
_, last = rnn([[x] for x in xs])
(0.5 * (last - 1) ** 2).backward()
assert np.allclose([rnn.weight_ih_l0.grad.item(), rnn.weight_hh_l0.grad.item()], [du, dw])

# %% [markdown]
# Each step back multiplies the gradient by (1 − hₜ²)·w. Over many steps it vanishes, as in lesson
# 13, or with a large w it explodes. An **LSTM** adds a memory c, and three *gates* between 0 and 1,
# each a layer of sigmoids. f keeps the old memory, i lets in a candidate g, and o lets out h:
#
#     cₜ = fₜ·cₜ₋₁ + iₜ·gₜ        hₜ = oₜ·tanh(cₜ)
#
# Along c, each step back multiplies by fₜ. So the gradient lasts for as long as f stays near 1.
# Here is how much the last output of each network depends on each of 50 inputs, before training.

# %%
autograd.manual_seed(0)
networks = {"RNN": nn.RNN(1, 16), "LSTM": nn.LSTM(1, 16), "LSTM, forget gate open": nn.LSTM(1, 16)}
networks["LSTM, forget gate open"].bias_hh_l0.data[16:32] = 3  # the rows are i, f, g and o

_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
reach = {}
for (name, network), style in zip(networks.items(), ("-", "--", "-."), strict=True):
    sequences = Value(np.random.default_rng(0).normal(size=(50, 32, 1)))  # steps, batch, features
    outputs, _ = network(sequences)
    outputs[-1].sum().backward()
    reach[name] = abs(sequences.grad).mean(axis=(1, 2))[::-1]
    ax.semilogy(reach[name], style, label=name)
ax.set(xlabel="steps before the end", ylabel="mean size of the input's gradient")
ax.grid(alpha=0.3)
ax.legend()
plt.savefig("output/25_reach.png", dpi=150)
assert reach["RNN"][-1] < 1e-8 and reach["LSTM, forget gate open"][-1] > 1e-3

# %% [markdown]
# ## Exercise
#
# A network that predicts the next word has a loss at every step. Take E = ½ Σₜ hₜ², and give
# ∂E/∂w. The answer below counts only the last step's loss.


# %%
def states(w):
    hs = [0]
    for x in xs:
        hs.append(np.tanh(0.5 * x + w * hs[-1]))
    return hs


def gradient_through_time(w):
    hs = states(w)
    dw, dh = 0, hs[3]
    for t in 3, 2, 1:
        delta = dh * (1 - hs[t] ** 2)
        dw += delta * hs[t - 1]
        dh = delta * w
    return dw


# %%
hint = "h₂ is now used twice: by the next step, and by a loss of its own. What is its gradient?"
with exercise(hint):
    check_derivative(lambda w: 0.5 * sum(h**2 for h in states(w)), gradient_through_time, 0.8)
