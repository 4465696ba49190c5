"""What a layer of dispatch costs in the libraries underneath PyTensor."""
