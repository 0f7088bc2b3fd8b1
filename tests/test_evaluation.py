import numpy as np
import pytest
from scenes import scene

import mottle
from mottle.segment import evaluate


def test_scores_equal_a_direct_count(grey_model):
    images, _, truths = map(np.array, zip(scene(1), scene(2), strict=True))
    images = images.astype(np.float32)
    images[0, :10] = np.nan
    truths[1, :, :30] = 0
    truths[1, 100:, 150:] = 9  # a class that the model has never seen
    scores = evaluate(grey_model, list(images), list(truths))

    found = np.array([grey_model.predict(image) for image in images])[truths > 0]
    true = truths[truths > 0]
    classes = (1, 2, 3, 9)
    iou = [((found == c) & (true == c)).sum() / ((found == c) | (true == c)).sum() for c in classes]
    assert scores.values == classes
    assert scores.confusion.tolist() == [
        [((true == row) & (found == column)).sum() for column in (*classes, 0)] for row in classes
    ]
    assert scores.iou == pytest.approx(iou)
    assert scores.mean_iou == pytest.approx(np.mean(iou))
    assert scores.accuracy == pytest.approx((found == true).mean())
    assert scores.reject_rate == pytest.approx(10 * 192 / len(true))


def test_a_class_that_is_not_in_the_truth_has_no_iou(grey_model):
    image, _, truth = scene(1)
    scores = evaluate(grey_model, image, np.where(truth == 3, 0, truth))
    assert scores.as_dict()["classes"][2]["iou"] is None
    assert scores.mean_iou == pytest.approx(scores.iou[:2].mean())


def test_truth_in_colours_is_matched_to_the_painted_colours():
    image, strokes, truth = scene()
    colors = np.array([[0, 0, 0], [0, 0, 255], [255, 0, 0], [0, 200, 0]], np.uint8)
    model = mottle.Segmenter().fit(image, colors[strokes], colors={"blue": "red", "red": "blue"})
    assert evaluate(model, image, colors[truth]).mean_iou > 0.93


def test_truth_that_cannot_be_compared_is_refused(grey_model):
    image, _, truth = scene()
    with pytest.raises(mottle.MottleError, match="not the model's, which are 1, 2, 3"):
        evaluate(grey_model, image, truth * 50)
    with pytest.raises(mottle.MottleError, match="no class for the masks' 0"):
        evaluate(grey_model, image, truth - 1, masks=True)
