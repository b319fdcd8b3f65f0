"""`impl: torch`: writes a graph's forward pass as the Python that a user of PyTorch would, and runs that."""
