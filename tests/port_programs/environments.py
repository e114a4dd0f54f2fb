"""The libraries of three past years, and today's heavy ones, which our image lacks."""

from old_environments import Environment

OLD = {
    2016: Environment(
        ("python=2.7", "pip"), ("numpy==1.11.3", "scipy==0.18.1", "scikit-learn==0.18.2", "pandas==0.19.2")
    ),
    2019: Environment(
        ("python=3.7",),
        (
            "numpy==1.17.2",
            "scipy==1.3.1",
            "scikit-learn==0.21.3",
            "pandas==0.25.3",
            "tensorflow-cpu==1.15.0",
            "protobuf==3.20.3",
            "keras==2.2.5",
        ),
    ),
    2022: Environment(
        ("python=3.10", "pytorch-cpu=1.12.1", "numpy=1.23"),
        (
            "numpy<1.24",
            "scipy==1.9.3",
            "scikit-learn==1.1.3",
            "pandas==1.4.4",
            "tensorflow-cpu==2.13.1",
            "setuptools==69.5.1",  # XGBoost needs its pkg_resources
            "xgboost==1.5.2",
            "lightgbm==3.3.5",
            "transformers==4.24.0",
        ),
    ),
}
HEAVY = Environment(
    ("python=3.12", "pytorch-cpu=2.9.1"),
    ("scikit-learn", "pandas", "tensorflow-cpu", "xgboost-cpu", "lightgbm", "transformers", "accelerate"),
)
