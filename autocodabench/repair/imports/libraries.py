"""The libraries that code imports and an image lacks, and the packages that supply them."""

import ast
import re
import sys
from collections.abc import Iterable

from autocodabench.core.text import listing
from autocodabench.repair.names import Imports
from autocodabench.repair.probe import Probe
from autocodabench.sandbox.image_names import OUR_IMAGE

_OTHERWISE_NAMED = {
    "Bio": "biopython",
    "IPython": "ipython",
    "Levenshtein": "levenshtein",
    "PIL": "pillow",
    "absl": "absl-py",
    "attr": "attrs",
    "autosklearn": "auto-sklearn",
    "bayes_opt": "bayesian-optimization",
    "bs4": "beautifulsoup4",
    "category_encoders": "category-encoders",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "faiss": "faiss-cpu",
    "imblearn": "imbalanced-learn",
    "keras": "tensorflow-cpu",  # which brings Keras, and the back end that it needs
    "mpl_toolkits": "matplotlib",
    "progressbar": "progressbar2",
    "pylab": "matplotlib",
    "pytorch_lightning": "pytorch-lightning",
    "pytorch_tabnet": "pytorch-tabnet",
    "pywt": "pywavelets",
    "rampwf": "ramp-workflow",
    "scikitplot": "scikit-plot",
    "sentence_transformers": "sentence-transformers",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "skmultilearn": "scikit-multilearn",
    "skopt": "scikit-optimize",
    "sksurv": "scikit-survival",
    "tensorflow": "tensorflow-cpu",
    "torch_geometric": "torch-geometric",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}
_SAME_NAMED = """
    albumentations altair autograd bokeh catboost colorama cvxopt cvxpy dask datasets einops flax gensim graphviz h5py
    hyperopt imageio ipdb ipywidgets jax joblib librosa lightgbm lightning matplotlib missingno mlflow mlxtend mne
    networkx nibabel nilearn nltk numba numpy optuna pandas plotly plotnine polars prettytable pyarrow pydot pydotplus
    pytest requests rich scipy seaborn shap six skorch spacy statsmodels sympy tabulate termcolor timm torch torchaudio
    torchvision tqdm transformers wandb wordcloud xarray xgboost yellowbrick
"""
PACKAGES = {name: name for name in _SAME_NAMED.split()} | _OTHERWISE_NAMED
_NAMED_LIKE_OWN = re.compile(
    r"(?i)(.*_)?(utils?|utilities|helpers?|tools|common|config|settings|constants|params|models?|features?|metrics|"
    r"layers|losses|functions|base|data(set|loader)?|loader|prepro\w*|train|main|src|lib)|my_?\w+|data_\w+|libscores"
)


def package_of(module: str) -> str:
    return PACKAGES.get(module, module)


def libraries_in(module: ast.Module, nodes: Iterable[ast.AST]) -> set[str]:
    """The top-level names that these nodes of the module import without a fallback, outside the standard library."""
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    names = Imports(ast.Module(list(imports), [])).required & Imports(module).required
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def lacking(libraries: set[str], probe: Probe, image: str) -> set[str]:
    errors = probe.ask(image, libraries).errors if libraries else {}
    return {name for name in libraries if f"No module named '{name}'" in (errors.get(name) or "")}


def what_to_supply(missing: set[str], imported: set[str], image_name: str) -> str:
    """Says what is missing, and how to get all of it at once."""
    own = sorted(name for name in missing if name not in PACKAGES and _NAMED_LIKE_OWN.fullmatch(name))
    libraries = sorted(missing - set(own))
    sentences = []
    if own:
        files = listing(f"{name}.py" for name in own)
        sentences.append(f"The submission imports the author's own {files}, which it does not include. Ask for that.")
    if not libraries:
        return " ".join(sentences)
    # The new image starts from ours, so it must also be given what another image had.
    wanted = set(libraries) if image_name == OUR_IMAGE else {*libraries, *(imported & PACKAGES.keys())}
    options = " ".join(f"--with {package}" for package in sorted(set(map(package_of, wanted))))
    noun = "library" if len(libraries) == 1 else "libraries"
    sentences.append(
        f"The submission needs the {noun} {', '.join(libraries)}, which {image_name} does not have; nothing is"
        f" installed at run time. Run `autocodabench image build {options}`, and give the name that it prints as"
        " --image."
    )
    if unknown := [name for name in libraries if name not in PACKAGES]:
        sentences.append(
            f"First check {listing(unknown)}: its package may have another name, or it may be a lost file."
        )
    return " ".join(sentences)
