"""What runs inside the contenders' processes. A task is a function that returns a `Trial`."""
