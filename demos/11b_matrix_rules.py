# %% [markdown]
# # 11b. The chain rule for a whole layer
#
# With one example in each row of X, and one neuron's weights in each column of W, a layer's sums
# are S = XW + b. Its backward pass needs no new calculus, for each entry is the neuron of lesson 8:
#
#     S[i, k] = Σⱼ X[i, j]·W[j, k] + b[k]        example i, input j, neuron k
#
# Suppose that δ[i, k] = ∂E/∂S[i, k] has come back to us. For any one number, we ask which entries
# of S it reaches and with what factor, and add up those paths.

# %%
from pathlib import Path

import numpy as np

from autograd import Value, explain
from autograd.testing import check_backward, exercise

Path("output").mkdir(exist_ok=True)

X = Value([[1.0, 2.0], [3.0, -1.0]])
W, b = Value([[1.0, 0.0, -1.0], [2.0, 1.0, 1.0]]), Value([0.0, 1.0, -2.0])
S = X @ W + b
E = 0.5 * (S**2).sum()
E.backward()
delta = S.grad

# %% [markdown]
# A weight W[j, k] serves neuron k once for each example i, with the factor X[i, j]. A bias does the
# same with the factor 1. An input X[i, j] goes to every neuron k, with the factor W[j, k].
#
#     ∂E/∂W[j, k] = Σᵢ X[i, j]·δ[i, k]
#     ∂E/∂b[k]    = Σᵢ δ[i, k]
#     ∂E/∂X[i, j] = Σₖ δ[i, k]·W[j, k]

# %%
dW, db, dX = np.zeros(W.shape), np.zeros(b.shape), np.zeros(X.shape)
for i, k in np.ndindex(S.shape):
    db[k] += delta[i, k]
    for j in range(len(W)):
        dW[j, k] += X.data[i, j] * delta[i, k]
        dX[i, j] += delta[i, k] * W.data[j, k]
assert np.allclose(dW, W.grad) and np.allclose(db, b.grad) and np.allclose(dX, X.grad)

# %% [markdown]
# A matrix product is just such a sum, over the second index of one factor and the first index of
# the next. In ∂E/∂W, the summed i comes first in X, so X must be transposed. In ∂E/∂X, the summed k
# comes second in W, so W must be.
#
#     ∂E/∂W = Xᵀδ,    ∂E/∂b = the sum of δ's rows,    ∂E/∂X = δWᵀ
#
# The engine takes the same three steps. Work out one entry of each by hand before you look.

# %%
assert np.allclose(dW, X.data.T @ delta)
assert np.allclose(db, delta.sum(axis=0))
assert np.allclose(dX, delta @ W.data.T)

walkthrough = explain(E)
walkthrough.save("output/11b_steps.html")
walkthrough

# %% [markdown]
# ## Exercise
#
# `nn.Linear` keeps each neuron's weights in a *row*, so it computes S = XWᵀ. Derive the gradients
# of X and W for that layout. The answer below still has the rules for columns.


# %%
def linear_backward(delta, X, W):
    return delta @ W.T, X.T @ delta


# %%
hint = (
    "Write out one entry: S[i, k] = Σⱼ X[i, j]·W[k, j]. Which entries of S does W[k, j] reach, "
    "and with what factor? The result must have the shape of W."
)
with exercise(hint):
    check_backward(lambda X, W: X @ W.T, linear_backward, S.data, np.arange(9.0).reshape(3, 3))
