# %% [markdown]
# # 4. Linear regression
#
# Predict y as θᵀx, and add up the squared misses. With one example in each row of X,
#
#     J(θ) = ½ Σ (y − θᵀx)²,    ∇J = Xᵀ(Xθ − y)
#
# A `Value` can hold a whole array, and its gradient has the same shape.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn
from autograd import Value, explain
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

rng = np.random.default_rng(0)
x = rng.uniform(-1, 3, 30)
y = 1 + 2 * x + rng.normal(0, 0.7, 30)
X = np.column_stack([np.ones(30), x])  # the column of ones makes θ₀ the intercept


def J(theta):
    return 0.5 * ((y - X @ theta) ** 2).sum()


print(check_derivative(J, lambda theta: X.T @ (X @ theta - y), np.zeros(2)))

# %% [markdown]
# Where does the Xᵀ come from? Example i has the prediction hᵢ = Σⱼ Xᵢⱼθⱼ, and ∂J/∂hᵢ is its miss,
# hᵢ − yᵢ. A weight θⱼ reaches J through every prediction, with the factor Xᵢⱼ, and paths add up:
#
#     ∂J/∂θⱼ = Σᵢ Xᵢⱼ·(hᵢ − yᵢ)
#
# That is *column* j of X times the misses, and so row j of Xᵀ. Follow it on three examples.


# %%
def on_three_examples():
    X = Value([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], requires_grad=False)
    y, theta = Value([1.0, 3.0, 5.0], requires_grad=False), Value([2.0, 0.5])
    h = X @ theta
    J = 0.5 * ((h - y) ** 2).sum()
    return explain(J, lr=0.1)


walkthrough = on_three_examples()
walkthrough.save("output/04_steps.html")
walkthrough

# %% [markdown]
# J is a bowl with one lowest point, and ∇J = 0 can be solved for it: θ = (XᵀX)⁻¹Xᵀy. No later
# model has such a formula, so this is our one chance to mark gradient descent against the answer.

# %%
theta, path = Value([-1.0, -1.0]), []
for _ in range(300):
    path.append(theta.data.copy())
    theta.grad = 0  # or backward() would add to the last step's gradient
    J(theta).backward()
    theta.data -= 0.004 * theta.grad

closed_form = np.linalg.solve(X.T @ X, X.T @ y)
print(f"descent {theta.data.round(5)}, closed form {closed_form.round(5)}")
assert np.allclose(theta.data, closed_form)

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
left.plot(x, y, "k.")
ends = np.array([-1, 3])
for step, style in (0, ":"), (1, "-."), (3, "--"), (299, "-"):
    left.plot(ends, path[step][0] + path[step][1] * ends, style, label=f"step {step}")
left.set(xlabel="x", ylabel="y", title="The line")
left.legend()
nn.plot_descent(J, path, names=("intercept θ₀", "slope θ₁"), ax=right)
right.set_title("Its parameters, on the contours of J")
plt.savefig("output/04_regression.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# Ridge regression keeps θ small by adding ½λ·θᵀθ to J. Give its gradient for λ = 3.


# %%
def ridge_gradient(theta):
    return X.T @ (X @ theta - y)


# %%
hint = (
    "The gradient of a sum is the sum of the gradients. Write θᵀθ out as θ₀² + θ₁², and "
    "differentiate the penalty by θ₀ alone."
)
with exercise(hint):
    check_derivative(lambda theta: J(theta) + 0.5 * 3 * theta @ theta, ridge_gradient, np.ones(2))
