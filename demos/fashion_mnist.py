"""Train one hidden layer on Fashion-MNIST, in a loop written as for PyTorch."""

import argparse
import time
from pathlib import Path

import matplotlib.pyplot as plt

import autograd
import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--eager", action="store_true", help="do not compile the step")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--data", metavar="FOLDER", help="where the data set's four files are")
args = parser.parse_args()
autograd.manual_seed(args.seed)

train = nn.datasets.FashionMNIST(args.data, train=True)
test = nn.datasets.FashionMNIST(args.data, train=False)
loader = nn.data.DataLoader(train, batch_size=256, shuffle=True)


def init_weights(m):
    if isinstance(m, nn.Linear):
        nn.init.normal_(m.weight, std=0.01)


net = nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
net.apply(init_weights)
criterion = nn.CrossEntropyLoss(reduction="none")
optimizer = nn.optim.SGD(net.parameters(), lr=0.1)


def step(images, labels):
    scores = net(images)
    losses = criterion(scores, labels)
    optimizer.zero_grad()
    losses.mean().backward()
    optimizer.step()
    return losses.sum(), (scores.argmax(axis=1) == labels).sum()


if not args.eager:
    step = autograd.compile(step)

curves = {"training loss": [], "training accuracy": [], "test accuracy": []}
epochs = range(1, 11)
start = time.perf_counter()
for epoch in epochs:
    total_loss = total_right = 0
    for images, labels in loader:
        loss, right = step(images, labels)
        total_loss += loss.item()
        total_right += right
    curves["training loss"].append(total_loss / len(train))
    curves["training accuracy"].append(total_right / len(train))
    curves["test accuracy"].append(nn.evaluate(net, criterion, test)["accuracy"])
    print(f"epoch {epoch:2}", *(f"{name} {x[-1]:.4f}" for name, x in curves.items()), sep=", ")
print(f"trained in {time.perf_counter() - start:.1f} s")

for (name, curve), style in zip(curves.items(), ("-", "--", "-."), strict=True):
    plt.plot(epochs, curve, style, label=name)
plt.xlabel("epoch")
plt.grid(alpha=0.3)
plt.legend()
picture = Path("output", "fashion_mnist.png")
picture.parent.mkdir(exist_ok=True)
plt.savefig(picture, dpi=150)
print(f"The curves are in {picture}")
