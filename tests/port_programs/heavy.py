"""Programs for the libraries that our image lacks. A network starts from stated weights: seeds do not carry over."""

from port_programs.program import Program

SINGLE = 1e-4  # the precision of 32-bit numbers, after some steps

NET = """
net = keras.Sequential([keras.layers.Dense(1, input_shape=(5,), kernel_initializer='ones', activation='sigmoid')])
net.compile(optimizer={optimizer}, loss='mse')
"""
FIT = "net.fit(X, y2, epochs=3, shuffle=False, verbose=0)\nresult = net.get_weights()"
BATCHES = "def batches():\n    while True:\n        yield X[:9], y2[:9]\n"


def trained(year, imports, optimizer, then=FIT, **options):
    return Program(year, imports + NET.format(optimizer=optimizer) + then, tolerance=SINGLE, **options)


def layer(module, call, shape, **options):
    name = call.partition("(")[0]
    code = f"import keras\nfrom keras.layers.{module} import {name}\nrows = X[:10].reshape({shape})\n"
    code += f"result = keras.Sequential([keras.layers.InputLayer(rows.shape[1:]), {call}]).predict(rows)"
    return Program(2019, code, tolerance=SINGLE, **options)


KERAS = [
    layer("advanced_activations", "LeakyReLU()", "10, 5"),
    layer("convolutional", "Conv1D(2, 3, kernel_initializer='ones')", "2, 5, 5"),
    layer("convolutional", "Convolution2D(1, 3, 3, kernel_initializer='ones')", "2, 5, 5, 1", caveat=True),
    layer("core", "Dense(2, kernel_initializer='ones')", "10, 5"),
    layer("normalization", "BatchNormalization()", "10, 5"),
    layer("pooling", "MaxPooling1D()", "2, 5, 5"),
    layer("recurrent", "LSTM(1, kernel_initializer='ones', recurrent_initializer='ones')", "2, 5, 5", caveat=True),
    Program(
        2019,
        "import keras\nfrom keras.layers.embeddings import Embedding\nresult = keras.Sequential([Embedding(4, 2, embeddings_initializer='ones')]).predict(y3[:, None])",
    ),
    Program(2019, "from keras.utils import np_utils\nresult = np_utils.to_categorical(y3)"),
    Program(
        2019,
        "from keras.preprocessing.text import Tokenizer\nwords = Tokenizer()\nwords.fit_on_texts(['b a, a'])\nresult = words.texts_to_sequences(['A b c'])",
    ),
    Program(
        2022,
        "from tensorflow.keras.layers.experimental.preprocessing import Rescaling\nresult = Rescaling(0.5)(Z).numpy()",
        tolerance=SINGLE,
    ),
    *(trained(2019, "import keras", f"keras.optimizers.{name}(lr=0.1)") for name in ("Adadelta", "Adam", "SGD")),
    *(
        trained(2019, "import keras", f"keras.optimizers.{name}(lr=0.1)", caveat=True)
        for name in ("Adagrad", "Nadam", "RMSprop")
    ),
    *(
        trained(2019, "import keras", f"keras.optimizers.{name}(0.1, decay=0.5)", caveat=True)
        for name in ("Adadelta", "Adagrad", "Adam", "RMSprop", "SGD")
    ),
    trained(2019, "import keras", "'sgd'", FIT.replace("epochs", "nb_epoch")),
    trained(
        2019,
        "import keras",
        "'sgd'",
        BATCHES
        + "net.fit_generator(batches(), 4, 2, workers=1)\nresult = net.predict_generator(batches(), 2), net.predict_classes(Z)",
    ),
    trained(2022, "from tensorflow import keras", "keras.optimizers.experimental.Adam(0.1)"),
    trained(2022, "from tensorflow import keras", "keras.optimizers.legacy.Adam(0.1)"),
    trained(2022, "from tensorflow import keras", "keras.optimizers.legacy.RMSprop(0.1)", caveat=True),
    trained(2022, "import keras", "keras.optimizers.legacy.Adam(0.1)"),
    trained(2022, "import keras", "keras.optimizers.legacy.RMSprop(0.1)", caveat=True),
    Program(
        2019,
        """
        import tensorflow as tf
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            result = session.run([tf.log(tf.random_uniform([3], 1, 2, seed=1)), tf.random_normal([2, 2], seed=1)])
        """,
        tolerance=SINGLE,
    ),
    Program(
        2019,
        "import tensorflow as tf\ntf.set_random_seed(0)\nresult = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(5,))]).get_weights()",
        caveat=True,
    ),
]

# Stands in for the GPU that the author had, and that saved the file.
SAVED_ON_A_GPU = """import io, torch
file, registry = io.BytesIO(), torch.serialization._package_registry
registry.insert(0, (0, lambda storage: 'cu' + 'da:0', lambda storage, place: storage))
torch.save(torch.tensor(Z), file)
if not torch.__version__.startswith('1.'):
    del registry[0]
result = torch.load(io.BytesIO(file.getvalue())).numpy()
"""
TORCH = [
    Program(
        2022,
        "import io, torch\nfile = io.BytesIO()\ntorch.save({'rows': Z, 'net': torch.nn.ReLU()}, file)\nresult = torch.load(io.BytesIO(file.getvalue()))['rows']",
    ),
    Program(2022, SAVED_ON_A_GPU),
    Program(
        None,
        "import torch\nrows = torch.tensor(Z, device='cuda').cuda(0).to('cuda:0')\nresult = rows.type(torch.cuda.FloatTensor).cpu().numpy()",
        caveat=True,
    ),
]

TREES = "n_estimators=40, max_depth=2, learning_rate=0.5, tree_method='exact', base_score=0.5, n_jobs=1"
HELD_OUT = "X[:70], {0}[:70], eval_set=[(X[70:], {0}[70:])]"
LEAVES = "{'objective': 'l2', 'min_data_in_leaf': 5, 'num_threads': 1, 'verbose': -1}"


def boosted(code, **options):
    return Program(
        2022,
        ("import lightgbm as lgb\n" if "lgb." in code else "import xgboost as xgb\n") + code,
        tolerance=SINGLE,
        **options,
    )


BOOSTING = [
    boosted(
        f"model = xgb.XGBRegressor({TREES}, silent=True, objective='reg:linear').fit({HELD_OUT.format('yr')}, early_stopping_rounds=3, eval_metric='mae')\nresult = model.predict(Z), model.best_ntree_limit, model.fit(X, yr).predict(Z)"
    ),
    boosted(
        f"result = xgb.XGBRegressor({TREES}).fit({HELD_OUT.format('yr')}, eval_metric='mae').evals_result()['validation_0']['mae']"
    ),
    boosted(
        f"result = xgb.XGBRegressor({TREES}).fit({HELD_OUT.format('yr')}, callbacks=[xgb.callback.EarlyStopping(2)]).predict(Z)"
    ),
    boosted(
        f"model = xgb.XGBClassifier({TREES}, use_label_encoder=False).fit(X, y2)\nresult = model.predict(Z, ntree_limit=3), model.predict_proba(Z, ntree_limit=model.best_ntree_limit)"
    ),
    boosted(
        "rows = xgb.DMatrix(X, yr)\nmodel = xgb.train({'tree_method': 'exact', 'base_score': 0, 'num_parallel_tree': 2}, rows, 6)\nresult = model.predict(rows, ntree_limit=4), model.best_ntree_limit"
    ),
    boosted(
        f"model = xgb.XGBClassifier({TREES}).fit({HELD_OUT.format('(y2 * 2 - 1)')}, early_stopping_rounds=3)\nresult = model.predict(Z), model.predict_proba(Z), model.classes_"
    ),
    boosted(
        f"from xgboost.sklearn import XGBClassifier\nfrom sklearn.model_selection import GridSearchCV\nsearch = GridSearchCV(XGBClassifier({TREES}), {{'max_depth': [1, 3]}}, error_score='raise')\nresult = search.fit(X, y2.astype(str)).predict(Z), search.best_score_"
    ),
    Program(
        None,
        "import xgboost as xgb\nsettings = {'tree_method': 'gpu_hist', 'gpu_id': 0}\nresult = xgb.train(settings, xgb.DMatrix(X, yr)).predict(xgb.DMatrix(Z))",
        caveat=True,
    ),
    boosted(
        f"model = lgb.LGBMClassifier(min_child_samples=5, n_jobs=1).fit({HELD_OUT.format('y3')}, early_stopping_rounds=3)\nresult = model.predict_proba(Z), model.best_iteration_"
    ),
    boosted(f"result = lgb.LGBMRegressor(n_jobs=1).fit({HELD_OUT.format('yr')}, verbose=False).predict(Z)"),
    *(
        boosted(
            f"rows, seen = lgb.Dataset(X[:70].round() + 4, yr[:70], silent=True), {{}}\nmodel = lgb.train({LEAVES}, rows, 30, valid_sets=[lgb.Dataset(X[70:].round() + 4, yr[70:])], {option})\nresult = model.predict(Z + 4), model.best_iteration, list(seen)"
        )
        for option in ("early_stopping_rounds=2", "verbose_eval=5", "categorical_feature=[0]", "evals_result=seen")
    ),
    *(
        boosted(
            f"result = dict(lgb.cv({LEAVES}, lgb.Dataset(X.round() + 4, yr), 30, stratified=False, {option}))",
            caveat=True,
        )
        for option in ("early_stopping_rounds=2", "verbose_eval=5", "categorical_feature=[0]")
    ),
]

STEPS = """
weights = torch.tensor(Z, requires_grad=True)
optimizer = AdamW([weights], lr=0.1, {})
for _ in range(5):
    optimizer.zero_grad()
    ((weights ** 2).sum() / 1e5).backward()
    optimizer.step()
result = weights.detach().numpy()
"""
TRANSFORMERS = [
    Program(2022, "import torch\nfrom transformers import AdamW" + STEPS.format("weight_decay=0.1")),
    Program(2022, "import torch\nfrom transformers.optimization import AdamW" + STEPS.format("correct_bias=False")),
    *(
        Program(
            2022,
            f"""
            import tempfile, torch
            from transformers import {kind}Trainer, {kind}TrainingArguments
            settings = {kind}TrainingArguments(tempfile.mkdtemp(), evaluation_strategy='epoch', no_cuda=True, overwrite_output_dir=True, report_to=[])
            trainer = {kind}Trainer(torch.nn.Linear(1, 1), settings, eval_dataset=[], tokenizer=None)
            result = settings.do_eval, settings.device.type, trainer.data_collator.__name__
            """,
        )
        for kind in ("", "Seq2Seq")
    ),
]

NETWORKS = [*KERAS, *TORCH, *TRANSFORMERS]
