"""The scikit-learn adapters."""

import pytest

import purtree as pt
from tests.support import csv_path, table

pandas = pytest.importorskip("pandas")
pytest.importorskip("sklearn")
pytestmark = pytest.mark.filterwarnings("ignore")

from sklearn.model_selection import GridSearchCV, cross_val_score  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import FunctionTransformer  # noqa: E402
from sklearn.utils.estimator_checks import check_estimator  # noqa: E402

from purtree.sklearn import TreeClassifier, TreeRegressor  # noqa: E402

CANNOT_APPLY = {
    "fit": {
        "check_sample_weight_equivalence_on_dense_data": "folds part the copies of a row, but "
        "keep a weighted row whole",
    },
    "cart": {
        "check_class_weight_classifiers": "unpruned leaves are pure, so no weight can turn them",
    },
}


@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
@pytest.mark.parametrize("algorithm", ["fit", "cart"])
def test_scikit_learns_own_checks(kind, algorithm):
    excused = CANNOT_APPLY[algorithm]
    results = check_estimator(
        kind(algorithm=algorithm), expected_failed_checks=excused, on_fail=None
    )
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    assert not failed and len(results) > 45


def test_a_frame_with_words_and_gaps_in_a_pipeline_and_a_search():
    x = pandas.read_csv(csv_path("labor"))
    y = x.pop("class")
    model, tree = TreeClassifier().fit(x, y), pt.fit(table("labor"))
    assert model.tree_.root == tree.root
    assert tuple(model.predict(x)) == pt.predict_many(tree, table("labor"))
    assert list(model.predict_proba(x)[0]) == list(pt.probabilities(tree, x.iloc[0]).values())
    assert dict(zip(x, model.feature_importances_)) == pt.importances(tree)
    pipeline = make_pipeline(FunctionTransformer(), TreeClassifier(algorithm="c45"))
    search = GridSearchCV(
        pipeline, {"treeclassifier__max_depth": [0, 3]}, cv=3, error_score="raise"
    )
    assert search.fit(x, y).best_params_ == {"treeclassifier__max_depth": 3}
    assert cross_val_score(TreeRegressor(), x, y == "good", cv=3, error_score="raise").shape == (3,)


def test_a_list_keeps_its_numbers_beside_its_words():
    model = TreeClassifier(algorithm="cart").fit([[2, "p"], [10, "p"]], [0, 1])
    assert list(model.predict([[3, "p"], [11, None]])) == [0, 1]
