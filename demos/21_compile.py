# %% [markdown]
# # 21. What `compile` does
#
# In a small network the arithmetic is over in a moment. The time goes to Python, which builds the
# same graph and walks back through it on every step. `compile` runs your function once on symbols,
# notes every operation of the forward pass, the backward pass and the update, and turns that
# **trace** into machine code. Later calls run the code, and build no graph.

# %%
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from autograd import CompileError, grad
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

points, labels = nn.datasets.moons(100, seed=0)


def new_step():
    autograd.manual_seed(0)
    net = nn.MLP(2, [16, 2], "tanh")
    criterion, optimizer = nn.CrossEntropyLoss(), nn.optim.SGD(net.parameters(), lr=0.5)

    def step(x, y):
        loss = criterion(net(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    return step


eager, compiled = new_step(), autograd.compile(new_step())
for _ in range(50):
    assert np.isclose(compiled(points, labels).item(), eager(points, labels).item(), rtol=1e-3)
assert compiled.traces == 1

# %% [markdown]
# Here is the program. The layers are gone. Products of matrices remain, and between them runs of
# small operations are *fused* into single loops. Look for the tanh, and for its 1 − z² further on.

# %%
print(compiled.program)

# %% [markdown]
# Compiling takes time too, so it pays only for a step that runs often.

# %%
_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
steps = {"eager": new_step(), "compiled": autograd.compile(new_step())}
for name, step in steps.items():
    times = [time.perf_counter()]
    for _ in range(1000):
        step(points, labels)
        times.append(time.perf_counter())
    ax.plot(np.array(times) - times[0], "-" if name == "compiled" else "--", label=name)
ax.set(xlabel="steps taken", ylabel="seconds so far", title="Pay once, then run")
ax.legend()
plt.savefig("output/21_compile.png", dpi=150)

# %% [markdown]
# A program holds only for what the trace saw. Each call checks that, and a new shape, for one,
# brings a new trace. What the program could not repeat, such as adding to a list, is refused.

# %%
compiled(points[:10], labels[:10])
print("Traced again:", compiled.retraces[-1])
assert compiled.traces == 2

log, refusal = [], None
try:
    autograd.compile(lambda x, y: log.append(eager(x, y)))(points, labels)
except CompileError as error:
    refusal = error
print("Refused:", refusal)
assert refusal and not log

# %% [markdown]
# ## Exercise
#
# The Huber loss is ½e² while |e| ≤ 1, and |e| − ½ beyond. An `if` cannot choose for each entry of
# an array, but `np.where` can, and it compiles. Finish `huber`. The check compiles its gradient.


# %%
def huber(e):
    return (0.5 * e**2).sum()


# %%
hint = (
    "np.where(test, a, b) takes each entry from a where the test holds, and from b elsewhere. "
    "Write each piece of the loss for the whole array, and choose before you sum."
)
with exercise(hint):
    reference = nn.HuberLoss(reduction="sum")
    claim = autograd.compile(grad(huber))
    check_derivative(lambda e: reference(e, np.zeros(3)), claim, [-3.0, 0.5, 2.0])
