"""Serves the Forest baseline to `peers.py` from its own Python 3.11 environment.

fastfilters2 does not build on Python 3.14. This reads an authentication key from standard input,
prints the address of a Unix socket, and exits when standard input closes.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.managers import BaseManager
from threading import Thread

import fastfilters2
import numpy as np
from tree_segmenter import TreeSegmenter

SIGMAS = (0.7, 1.0, 1.6, 3.5, 5.0, 10.0)


class Forest(TreeSegmenter):
    settings = {"n_estimators": 100}

    def compute_features(self, image):
        planes = np.moveaxis(np.atleast_3d(image), -1, 0).astype(np.float32, order="C")
        jobs = [(plane, sigma) for plane in planes for sigma in SIGMAS]
        with ThreadPoolExecutor() as pool:
            stacks = list(pool.map(lambda job: fastfilters2.compute_filters(*job), jobs))
        stack = np.nan_to_num(np.concatenate([planes, *stacks]), copy=False)
        return np.ascontiguousarray(stack.reshape(len(stack), -1).T)

    def fit_in_place(self, images, scribbles):
        """Fit and return None, since the manager would pickle a returned model."""
        self.fit(images, scribbles)


def main():
    # The first call imports under a lock, and deadlocks if two threads make it at once.
    fastfilters2.compute_filters(np.zeros((128, 128), np.float32), SIGMAS[0])
    BaseManager.register("Forest", Forest)
    server = BaseManager(authkey=input().encode()).get_server()
    Thread(target=server.serve_forever, daemon=True).start()
    print(server.address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
