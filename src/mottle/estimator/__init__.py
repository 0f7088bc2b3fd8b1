"""What all estimators share: scikit-learn's API, tables as input, checked options and storage."""
