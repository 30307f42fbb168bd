"""Pass the 0.8833 that Fashion-MNIST's authors list for a 256-128-100 MLP.

Each candidate trains on 50,000 images and is judged on the other 10,000 training images. Only
the winner meets the test set, once.
"""

import argparse
import itertools
from pathlib import Path

import autograd
import nn

EPOCHS = 15
RATES = 0.001, 0.003
DROPOUTS = 0.0, 0.2

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--data", metavar="FOLDER", help="where the data set's four files are")
args = parser.parse_args()

images = nn.datasets.FashionMNIST(args.data, train=True)
train, validation = nn.data.random_split(images, [50_000, 10_000], seed=args.seed)
criterion = nn.CrossEntropyLoss()


def trial(lr, dropout):
    autograd.manual_seed(args.seed)
    net = nn.Sequential(nn.Flatten())
    for inputs, outputs in itertools.pairwise([784, 256, 128, 100]):
        net.append(nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)))
    net.append(nn.Linear(100, 10))
    optimizer = nn.optim.AdamW(net.parameters(), lr=lr)
    history = nn.fit(
        net,
        criterion,
        optimizer,
        train,
        epochs=EPOCHS,
        batch_size=256,
        validation=validation,
        scheduler=nn.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS),
    )
    settings = f"lr {lr}, dropout {dropout}"
    print(f"{settings}: validation accuracy {history.val_accuracy[-1]:.4f}")
    return settings, net, history


trials = [trial(lr, dropout) for lr in RATES for dropout in DROPOUTS]
settings, net, history = max(trials, key=lambda trial: trial[2].val_accuracy[-1])

test = nn.datasets.FashionMNIST(args.data, train=False)
print(f"chose {settings}: test accuracy {nn.evaluate(net, criterion, test)['accuracy']:.4f}")

output = Path("output")
output.mkdir(exist_ok=True)
nn.save(net.state_dict(), output / "fashion_mnist_tuned.safetensors")
history.plot(output / "fashion_mnist_tuned.png")
print(f"The weights and the curves are in {output}/")
