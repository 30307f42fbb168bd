"""Search widths and learning rates for the digits on a Dask cluster.

Models and optimizers are made here, trained on the workers, and come back trained. Each worker
needs gradwalk installed.
"""

import argparse
import itertools
from pathlib import Path

from dask.distributed import Client, as_completed
from sklearn.datasets import load_digits

import autograd
import nn

WIDTHS = 16, 64, 128
RATES = 0.001, 0.003, 0.01, 0.03


def trial(net, optimizer, train, validation):
    # A seed for the loader alone, as trials in the threads of one worker would share a global one.
    loader = nn.data.DataLoader(train, batch_size=32, shuffle=True, seed=0)
    criterion = nn.CrossEntropyLoss()
    options = {"epochs": 100, "validation": validation, "patience": 10, "verbose": False}
    nn.fit(net, criterion, optimizer, loader, **options)
    return net, nn.evaluate(net, criterion, validation)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scheduler", nargs="?", help="an address such as tcp://host:8786; by default, run locally"
    )
    address = parser.parse_args().scheduler

    autograd.manual_seed(0)
    pixels, labels = load_digits(return_X_y=True)
    train, validation, test = nn.data.random_split((pixels / 16, labels), [0.6, 0.2, 0.2])

    try:
        client = Client(address, timeout=10) if address else local_client()
    except (OSError, ValueError) as error:
        parser.exit(1, f"Could not reach a Dask scheduler: {error}\n")

    with client:
        settings = {}
        for width, lr in itertools.product(WIDTHS, RATES):
            net = nn.MLP(64, [width, 10])
            optimizer = nn.optim.Adam(net.parameters(), lr=lr)
            future = client.submit(trial, net, optimizer, train, validation, pure=False)
            settings[future] = f"width {width}, lr {lr}"
        results = {}
        for future, (net, scores) in as_completed(settings, with_results=True):
            results[settings[future]] = scores["loss"], net
            print(f"{settings[future]:20} validation loss {scores['loss']:.4f}")

    best = min(results, key=lambda name: results[name][0])
    net = results[best][1]
    accuracy = nn.evaluate(net, nn.CrossEntropyLoss(), test)["accuracy"]
    print(f"chose {best}: test accuracy {accuracy:.4f}")
    weights = Path("output", "sweep.safetensors")
    weights.parent.mkdir(exist_ok=True)
    nn.save(net.state_dict(), weights)
    print(f"Its weights are in {weights}")


def local_client():
    """A process for each core, which only this machine can reach."""
    return Client(threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


if __name__ == "__main__":
    main()
