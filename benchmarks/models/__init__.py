"""What PyMC asks of PyTensor: a flat vector in, the log density and its gradient out."""
