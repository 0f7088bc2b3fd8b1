"""A random forest on per-pixel features: the part that both segmentation baselines share."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier


class TreeSegmenter:
    """A subclass gives the forest's `settings` and `compute_features(image)`, one row a pixel."""

    def fit(self, images, scribbles):
        pairs = zip(images, scribbles, strict=True)
        x = np.concatenate([self.compute_features(i)[s.ravel() > 0] for i, s in pairs])
        y = np.concatenate([s[s > 0] for s in scribbles])
        self.trees = RandomForestClassifier(n_jobs=-1, random_state=0, **self.settings).fit(x, y)
        return self

    def predict_proba_at(self, image, flat_indices):
        return self.trees.predict_proba(self.compute_features(image)[flat_indices])

    def predict(self, image):
        return self.trees.predict(self.compute_features(image)).reshape(image.shape[:2])
