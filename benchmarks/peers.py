"""The two segmentation baselines. Both use every core.

Forest re-creates ilastik's recipe (its filter bank, 100 trees) on ilastik's own SIMD filters. It is
the more accurate one, so accuracy is stated against it. It runs in `forest_server.py`.
Skimage is scikit-image's trainable-segmentation recipe (50 shallow trees). It is the faster one,
so speed is stated against it.
"""

import secrets
import subprocess
from functools import cache
from multiprocessing.managers import BaseManager
from pathlib import Path

from skimage.feature import multiscale_basic_features
from tree_segmenter import TreeSegmenter

FOREST_PYTHON = Path(__file__).resolve().parents[1] / ".venv/forest/bin/python"


class Skimage(TreeSegmenter):
    settings = {"n_estimators": 50, "max_depth": 10, "max_samples": 0.05}

    def compute_features(self, image):
        stack = multiscale_basic_features(image, channel_axis=-1 if image.ndim == 3 else None)
        return stack.reshape(-1, stack.shape[-1])


class Forest:
    """Forwards the methods of a `TreeSegmenter` to a model in the server process."""

    def __init__(self):
        self._model = connect_to_forest().Forest()
        self.predict, self.predict_proba_at = self._model.predict, self._model.predict_proba_at

    def fit(self, images, scribbles):
        self._model.fit_in_place(images, scribbles)
        return self


@cache
def connect_to_forest():
    """Start the server, once, and return its manager. Call this before timing `Forest`."""
    if not FOREST_PYTHON.exists():
        raise SystemExit(f"{FOREST_PYTHON} does not exist; run `make bench-setup`.")
    command = FOREST_PYTHON, Path(__file__).with_name("forest_server.py")
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    authkey = secrets.token_hex()
    print(authkey, file=server.stdin, flush=True)
    if not (address := server.stdout.readline().strip()):
        raise SystemExit(f"The Forest server exited with status {server.wait()}.")
    BaseManager.register("Forest")
    manager = BaseManager(address, authkey.encode())
    manager.connect()
    manager.server_process = server  # keeps its standard input open until this process exits
    return manager
