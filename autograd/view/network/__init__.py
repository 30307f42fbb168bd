"""Networks drawn as neurons: the network level of a result, and the diagram of a model."""
