# %% [markdown]
# # 26. Backprop through attention
#
# **Attention** is a soft look-up in a table. Each row of the table has a *key* and a *value*. A
# *query* is scored against every key, softmax turns the scores into weights, and the answer is the
# weighted mean of the values. With one query, key or value in each row, and d features in a key:
#
#     S = QKᵀ/√d        A = softmax(S), row by row        Y = AV
#
# That is two matrix products (lesson 11b) around a softmax (lesson 7).

# %%
from pathlib import Path

import numpy as np

from autograd import Value, draw, explain, softmax
from autograd.testing import check_backward, exercise
from nn.functional import scaled_dot_product_attention

Path("output").mkdir(exist_ok=True)

Q = Value([[1.0, 0.0], [0.0, 2.0]])  # two queries
K = Value([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])  # three keys,
V = Value([[2.0], [-1.0], [1.0]])  # and their values
S = Q @ K.T / 2**0.5
A = softmax(S)
Y = A @ V
E = 0.5 * (Y**2).sum()
E.backward()
assert np.allclose(Y.data, scaled_dot_product_attention(Q, K, V).data)

graph = draw(E, level="named")
graph.save("output/26_graph.svg")
graph

# %% [markdown]
# Go back through Y = AV first. A value gets the gradient of each answer, times the attention that
# it was paid. A weight's gradient says how much the loss would rise with more of that value.

# %%
q, k, v, a = Q.data, K.data, V.data, A.data
dv = a.T @ Y.grad
da = Y.grad @ v.T

# %% [markdown]
# The weights of a row add up to 1, so one can only grow at the cost of the others. A score's
# gradient therefore compares its own ∂E/∂A with the weighted mean of its row:
#
#     ∂E/∂S[i, j] = A[i, j]·(∂E/∂A[i, j] − Σₘ A[i, m]·∂E/∂A[i, m])
#
# Each row of it adds up to 0. Descent moves attention to the values that are better than the mean.

# %%
ds = a * (da - (a * da).sum(axis=1, keepdims=True))
assert np.allclose(ds, S.grad) and np.allclose(ds.sum(axis=1), 0)

# %% [markdown]
# Last comes S = QKᵀ/√d. A query moves towards the keys that it should have scored higher, and those
# keys move towards it.

# %%
dq, dk = ds @ k / 2**0.5, ds.T @ q / 2**0.5
assert np.allclose(dq, Q.grad) and np.allclose(dk, K.grad) and np.allclose(dv, V.grad)

walkthrough = explain(E, level="named")
walkthrough.save("output/26_steps.html")
walkthrough

# %% [markdown]
# Why divide by √d? A score adds d products, so its spread grows as √d. Large scores make every
# weight nearly 0 or 1, and then softmax saturates, like the sigmoid of lesson 13.

# %%
queries, keys = np.random.default_rng(0).normal(size=(2, 100, 1024))
for name, scale in ("without √d", 1), ("with √d", 1024**0.5):
    largest = np.median(softmax(queries @ keys.T / scale).max(axis=1))
    print(f"{name}, the largest of a typical query's 100 weights is {largest:.3f}")
    assert (largest > 0.99) == (scale == 1)

# %% [markdown]
# A language model must not look ahead. A **causal mask** sets the scores of later keys to −∞, so
# their weights are 0, and the formulas above give them no gradient. Query 1 sees only key 1, and
# no query here sees key 3.

# %%
Q.grad = K.grad = V.grad = None
scaled_dot_product_attention(Q, K, V, is_causal=True).sum().backward()
assert not (Q.grad[0].any() or K.grad[2].any() or V.grad[2].any())

# %% [markdown]
# ## Exercise
#
# In **self-attention**, the queries, keys and values all come from the same rows X. Take the
# simplest case, Q = K = V = X, and give the gradient of X. The answer below has only one part.


# %%
def self_attention_backward(delta, X):
    scale = X.shape[1] ** 0.5
    A = softmax(X @ X.T / scale)
    return A.T @ delta


# %%
hint = "X is used three times. That is its gradient as V. What are those as Q and as K?"
with exercise(hint):
    check_backward(lambda X: scaled_dot_product_attention(X, X, X), self_attention_backward, k)
