"""Recover w = [2, -3.4] and b = 4.2 from noisy points, in a loop written as for PyTorch."""

import argparse

import numpy as np

import autograd
import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--eager", action="store_true", help="do not compile the step")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
autograd.manual_seed(args.seed)

true_w, true_b = np.array([2, -3.4]), 4.2
features, labels = nn.datasets.linear(true_w, true_b, n=1000, noise=0.01)
loader = nn.data.DataLoader(nn.data.TensorDataset(features, labels), batch_size=10, shuffle=True)

net = nn.Sequential(nn.Linear(2, 1))
nn.init.normal_(net[0].weight, std=0.01)
nn.init.zeros_(net[0].bias)
criterion = nn.MSELoss()
optimizer = nn.optim.SGD(net.parameters(), lr=0.03)


def step(x, y):
    loss = criterion(net(x), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


if not args.eager:
    step = autograd.compile(step)

for epoch in range(1, 4):
    for x, y in loader:
        step(x, y)
    loss = criterion(net(features), labels)
    print(f"epoch {epoch}, loss {loss:f}")

print(f"error in w: {np.abs(net[0].weight.data - true_w).max():f}")
print(f"error in b: {abs(net[0].bias.item() - true_b):f}")
