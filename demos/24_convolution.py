# %% [markdown]
# # 24. Backprop through a convolution
#
# An edge looks the same wherever it is in a picture. So a **convolution** has one small neuron, the
# *kernel* K, and applies it to every window of its input X:
#
#     S[h, w] = Σᵢⱼ K[i, j]·X[h + i, w + j]
#
# **Max pooling** then keeps the largest of each few neighbours. Neither needs new calculus: all
# that follows is lesson 2's rule, that a value which is used many times adds up its gradients.

# %%
from pathlib import Path

import numpy as np

from autograd import Value, draw, explain
from autograd.testing import check_backward, exercise
from nn.functional import conv1d, conv2d, max_pool2d

Path("output").mkdir(exist_ok=True)

# The extra brackets count channels: one goes in, and one comes out.
X = Value([[[1.0, 2, 0, 1], [0, 1, 3, 1], [2, 1, 0, 2]]])
K = Value([[[[1.0, -1], [2, 0]]]])
S = conv2d(X, K)
P = max_pool2d(S, (2, 1))  # the larger of the two in each column
E = 0.5 * (P**2).sum()
E.backward()

graph = draw(E)
graph.save("output/24_graph.svg")
graph

# %% [markdown]
# Pooling is a switch. A small change to the winner of a window changes the output by as much, and
# one to a loser changes nothing. So δ = ∂E/∂S has each winner's gradient, and zeros elsewhere.

# %%
x, k, s, delta = X.data[0], K.data[0, 0], S.data[0], S.grad[0]
assert np.allclose(delta, (s == s.max(axis=0)) * P.grad[0])

# %% [markdown]
# Each output S[h, w] is a neuron, whose inputs are its window. As in lesson 8, it owes δ times its
# inputs to its weights, and δ times its weights to its inputs. But all these neurons share their
# weights, and their windows overlap, so both gradients are sums.

# %%
dk, dx = np.zeros(k.shape), np.zeros(x.shape)
for h, w in np.ndindex(delta.shape):
    window = np.s_[h : h + 2, w : w + 2]
    dk += delta[h, w] * x[window]
    dx[window] += delta[h, w] * k
assert np.allclose(dk, K.grad) and np.allclose(dx, X.grad)

# %% [markdown]
# The walkthrough calls the first sum `correlate`, and the second `conv_transpose`. Only three
# entries of δ are not 0, so work out ∂E/∂K by hand before you look.

# %%
walkthrough = explain(E)
walkthrough.save("output/24_steps.html")
walkthrough

# %% [markdown]
# Both sums are convolutions themselves, which is why the backward pass is as quick as the forward
# one. For K, δ slides over X. For X, the kernel is turned half a circle, and slides over δ with a
# border of zeros.

# %%
assert np.allclose(conv2d(X, delta[None, None]).data, dk)
assert np.allclose(conv2d(delta[None], k[None, None, ::-1, ::-1], padding=1).data, dx)

# %% [markdown]
# `nn.Conv2d` holds many such kernels, each with a bias, and `nn.MaxPool2d` does the pooling.
#
# ## Exercise
#
# With a **stride** of 2, the kernel moves two places at a time: s[t] = Σⱼ k[j]·x[2t + j]. Give the
# gradients of x and k for a kernel of 3. The answer below has two mistakes.


# %%
def strided_backward(delta, x, k):
    dx, dk = np.zeros(x.shape), np.zeros(k.shape)
    for t in range(len(delta)):
        dx[t : t + 3] = delta[t] * k
        dk += delta[t] * x[t : t + 3]
    return dx, dk


# %%
hint = "Which entries of x did s[t] read? Then look at x[2]: how many outputs read it?"
with exercise(hint):
    check_backward(
        lambda x, k: conv1d(x[None], k[None, None], stride=2)[0],
        strided_backward,
        np.arange(7.0),
        np.array([1.0, -2.0, 3.0]),
    )
