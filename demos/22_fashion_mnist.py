# %% [markdown]
# # 22. Fashion-MNIST
#
# Now real data: 70,000 pictures of clothes in ten classes, each 28 by 28 pixels, published by Han
# Xiao, Kashif Rasul and Roland Vollgraf of Zalando Research. A network with 203,530 parameters can
# learn much by heart, so 10,000 pictures are kept apart as a **test set**, and never trained on.

# %%
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)

folder = None  # or the folder of the data set's four files; None finds or downloads them
train_set = nn.datasets.FashionMNIST(folder, train=True)
test_set = nn.datasets.FashionMNIST(folder, train=False)
criterion = nn.CrossEntropyLoss(reduction="none")

# %% [markdown]
# Nothing here is new. The network has a hidden layer (lesson 11) of ReLUs (12), its ten scores go
# to softmax and cross-entropy (7 and 17), and the loop is that of lesson 20.


# %%
def init_weights(m):
    if isinstance(m, nn.Linear):
        nn.init.normal_(m.weight, std=0.01)


def train(compiled, seed=1):
    autograd.manual_seed(seed)
    loader = nn.data.DataLoader(train_set, batch_size=256, shuffle=True)
    net = nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    net.apply(init_weights)
    optimizer = nn.optim.SGD(net.parameters(), lr=0.1)

    def step(images, labels):
        scores = net(images)
        losses = criterion(scores, labels)
        optimizer.zero_grad()
        losses.mean().backward()
        optimizer.step()
        return losses.sum(), (scores.argmax(axis=1) == labels).sum()

    if compiled:
        step = autograd.compile(step)

    curves = {"training loss": [], "training accuracy": [], "test accuracy": []}
    start = time.perf_counter()
    for epoch in range(1, 11):
        total_loss = total_right = 0
        for images, labels in loader:
            loss, right = step(images, labels)
            total_loss += loss.item()
            total_right += right
        curves["training loss"].append(total_loss / len(train_set))
        curves["training accuracy"].append(total_right / len(train_set))
        curves["test accuracy"].append(nn.evaluate(net, criterion, test_set)["accuracy"])
        print(f"epoch {epoch:2}", *(f"{name} {x[-1]:.4f}" for name, x in curves.items()), sep=", ")
    print(f"trained {'compiled' if compiled else 'eagerly'} in {time.perf_counter() - start:.1f} s")
    assert max(curves["test accuracy"]) > 0.82
    return net, curves


train(compiled=False)
net, curves = train(compiled=True)

# %% [markdown]
# Compiling gains less here than in the last lesson, as the time now goes to two large products of
# matrices. The test accuracy wobbles, since each epoch ends on the step of one random batch.

# %%
_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
for (name, curve), style in zip(curves.items(), ("-", "--", "-."), strict=True):
    ax.plot(range(1, 11), curve, style, label=name)
ax.set(xlabel="epoch", ylabel="loss, or share right", title="784-256-10 under plain SGD")
ax.grid(alpha=0.3)
ax.legend()
plt.savefig("output/22_curves.png", dpi=150)

# %%
images, labels = test_set.images[:24], test_set.labels[:24]
guesses, names = nn.predict(net, images).argmax(axis=1), test_set.classes
_, panels = plt.subplots(3, 8, figsize=(11, 6), layout="constrained")
for ax, image, guess, label in zip(panels.flat, images, guesses, labels, strict=True):
    ax.imshow(image, cmap="gray_r")
    ax.set_axis_off()
    if guess == label:
        ax.set_title(names[guess], fontsize=11)
    else:
        ax.set_title(f"{names[guess]}?\n(is {names[label]})", fontsize=11, color="C3")
plt.savefig("output/22_guesses.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# Backpropagation can go one step further, to the picture, and show which pixels the loss depends
# on. Give that gradient for one picture, as a vector of 784. The attempt below skips the ReLU.

# %%
W1, b1, W2, b2 = (p.data.astype(float) for p in net.parameters())


def pixel_gradient(x):
    s = W1 @ x + b1
    delta = autograd.softmax(W2 @ np.maximum(s, 0) + b2) - np.eye(10)[labels[0]]
    return delta @ W2 @ W1


# %%
hint = (
    "Stop halfway: delta @ W2 is the gradient of the hidden layer's outputs. Which of those units "
    "pass it on? s is there to tell you."
)
with exercise(hint):
    net.double()
    pixels = images[0].ravel()
    check_derivative(lambda x: criterion(net(x[None]), labels[:1]), pixel_gradient, pixels)
