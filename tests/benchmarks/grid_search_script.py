"""What a scikit-learn user writes in place of `purtree fit DATA --target NAME`."""

import sys

import numpy
import pandas
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, export_text

frame = pandas.read_csv(sys.argv[1], keep_default_na=False, na_values=[""])
y = frame.pop(sys.argv[2]).to_numpy()
x = pandas.get_dummies(frame)
tree = DecisionTreeClassifier(random_state=0)
path = tree.cost_complexity_pruning_path(x, y).ccp_alphas.clip(0)
alphas = path[-numpy.geomspace(1, len(path), 12).astype(int)]
search = GridSearchCV(tree, {"ccp_alpha": alphas}, cv=5).fit(x, y)
print(export_text(search.best_estimator_, feature_names=list(x.columns)))
