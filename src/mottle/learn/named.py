"""The estimators that commands know by name."""

import math
from typing import Any, NamedTuple

from mottle import learn, reduce


class Method(NamedTuple):
    """An estimator, and the tables on which `rank` tries it unasked."""

    estimator: Any
    most_columns: float = math.inf
    most_classes: float = math.inf
    is_cubic: bool = False  # in its number of terms


CLASSIFIERS = {
    "tree": Method(learn.SignificanceTreeClassifier()),
    "rules": Method(learn.RuleNetworkClassifier(), most_classes=50),
    "nearest-prototype": Method(learn.NearestPrototypeClassifier()),
    "gaussian-diagonal": Method(learn.GaussianClassifier("diagonal")),
    "gaussian-shared": Method(learn.GaussianClassifier("shared"), is_cubic=True),
    "linear": Method(learn.PolynomialClassifier(1), is_cubic=True),
    "linear-machine": Method(learn.LinearMachineClassifier()),
    "perceptrons": Method(learn.PerceptronClassifier(), most_classes=50),
    "histogram": Method(learn.HistogramClassifier()),
    "histogram-joint": Method(learn.HistogramClassifier(joint=True), most_columns=4),
    "gaussian": Method(learn.GaussianClassifier(), is_cubic=True),
    "quadratic": Method(learn.PolynomialClassifier(2), is_cubic=True),
    "cubic": Method(learn.PolynomialClassifier(3), is_cubic=True),
    "linear-machine-curved": Method(learn.LinearMachineClassifier(2), is_cubic=True),
    "perceptrons-curved": Method(learn.PerceptronClassifier(2), most_classes=20, is_cubic=True),
    "fuzzy": Method(learn.FuzzyClassifier(), most_classes=100),
    "network": Method(learn.NetworkClassifier()),
    "rbf": Method(learn.RadialBasisClassifier()),
    "knn": Method(learn.KNeighborsClassifier()),
    "k+k": Method(learn.KPlusKClassifier()),
    "edited-nn": Method(reduce.Editing(standardize=True)),
    "condensed-nn": Method(reduce.Condensing(standardize=True)),
    "parzen": Method(learn.ParzenClassifier()),
}
REGRESSORS = {
    "linear": Method(learn.PolynomialRegressor(1), is_cubic=True),
    "quadratic": Method(learn.PolynomialRegressor(2), is_cubic=True),
    "network": Method(learn.NetworkRegressor()),
    "rbf": Method(learn.RadialBasisRegressor()),
}
