"""The main job, on a synthetic colour scene that is repeated to make it larger."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np
import peers
import synthetic
from PIL import Image

import mottle
from races.entry import Race, Races, command, script

race = Races()
SIZE = "448 × 448 RGB"

# The recipe of peers.Skimage, as a script.
RECIPE = """
import pickle, sys
import numpy as np
from PIL import Image
from skimage.feature import multiscale_basic_features
image = np.array(Image.open(sys.argv[1]))
features = multiscale_basic_features(image, channel_axis=-1)
"""
TRAIN = f"""{RECIPE}
from sklearn.ensemble import RandomForestClassifier
strokes = np.array(Image.open(sys.argv[2]))
trees = RandomForestClassifier(n_jobs=-1, **{peers.Skimage.settings})
pickle.dump(trees.fit(features[strokes > 0], strokes[strokes > 0]), open("trees", "wb"))
"""
PREDICT = f"""{RECIPE}
trees = pickle.load(open(sys.argv[2], "rb"))
labels = trees.predict(features.reshape(-1, features.shape[-1])).reshape(image.shape[:2])
"""
SEGMENT = PREDICT + "Image.fromarray(labels).save('labels.tif')"
EVALUATE = f"""{PREDICT}
from sklearn.metrics import confusion_matrix
print(confusion_matrix(np.array(Image.open(sys.argv[3])).ravel(), labels.ravel()))
"""


@cache
def scene(scale):
    """An image, its strokes and its truth."""
    rng, side = np.random.default_rng(2027), round(synthetic.SIDE * scale**0.5)
    image, truth = synthetic.colour(rng)
    small = image.clip(0, 255), synthetic.scribble(rng, truth), truth
    wider = [(0, side - synthetic.SIDE)] * 2 + [(0, 0)]
    return [np.pad(part.astype(np.uint8), wider[: part.ndim], "reflect") for part in small]


@cache
def models():
    image, strokes, _ = scene(1)
    return mottle.Segmenter().fit(image, strokes), peers.Skimage().fit([image], [strokes])


def files(scale, folder):
    """The scene's three, and each model's."""
    paths = [Path(folder, name) for name in ("a.png", "strokes.png", "truth.png", "m", "trees")]
    for path, pixels in zip(paths, scene(scale), strict=False):
        Image.fromarray(pixels).save(path, compress_level=1)
    ours, theirs = models()
    ours.save(paths[3])
    paths[4].write_bytes(pickle.dumps(theirs.trees))
    return paths


@race("Segmenter", "segment.Segmenter", title="`Segmenter.fit`")
def fit(scale, folder):
    image, strokes, _ = scene(scale)
    rivals = {"Skimage": lambda: peers.Skimage().fit([image], [strokes])}
    return Race(SIZE, lambda: mottle.Segmenter().fit(image, strokes), rivals)


@race("Segmenter", title="`Segmenter.predict`")
def predict(scale, folder):
    image, (ours, theirs) = scene(scale)[0], models()
    return Race(SIZE, lambda: ours.predict(image), {"Skimage": lambda: theirs.predict(image)})


@race("Segmenter", title="`Segmenter.predict_proba`")
def probabilities(scale, folder):
    image, (ours, theirs) = scene(scale)[0], models()
    rivals = {"Skimage": lambda: theirs.predict_proba_at(image, slice(None))}
    return Race(SIZE, lambda: ours.predict_proba(image), rivals)


@race("Segmenter", title="`Segmenter.explain_pixel`")
def explain_pixel(scale, folder):
    image, model = scene(scale)[0], models()[0]
    return Race(SIZE, lambda: str(model.explain_pixel(image, {"x": 200, "y": 150})))


@race("mottle train")
def train(scale, folder):
    image, strokes, *_ = files(scale, folder)
    ours = command("train", image, "--labels", strokes, "-o", "model")
    return Race(SIZE, ours, {"Skimage": script(TRAIN, image, strokes)})


@race("mottle segment")
def segment(scale, folder):
    image, _, _, model, trees = files(scale, folder)
    ours = command("segment", model, image, "-o", "results")
    return Race(SIZE, ours, {"Skimage": script(SEGMENT, image, trees)})


@race("mottle evaluate")
def evaluate(scale, folder):
    image, _, truth, model, trees = files(scale, folder)
    ours = command("evaluate", model, image, "--truth", truth)
    return Race(SIZE, ours, {"Skimage": script(EVALUATE, image, trees, truth)})


@race("mottle explain")
def explain(scale, folder):
    mottle.Segmenter().fit(*scene(scale)[:2]).save(folder / "model")
    return Race(f"a model of {SIZE}", command("explain", folder / "model"))


@race("mottle demo", "segment.run_demo", title="`mottle demo`")
def demo(scale, folder):
    return Race("always the same", command("demo"))


@race("mottle --help")
def help_text(scale, folder):
    return Race("always the same", command("--help"))
