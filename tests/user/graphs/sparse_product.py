import numpy as np
import pytensor.sparse
import pytensor.tensor as pt
import scipy.sparse

skips = {"jax": "it takes no sparse input"}


def build():
    links, scores = pytensor.sparse.csr_matrix("links"), pt.matrix("scores")
    outputs = [pytensor.sparse.structured_dot(links, scores), links.T]
    return [links, scores], outputs, [scipy.sparse.eye(5, k=1, format="csr"), np.ones((5, 2))]
