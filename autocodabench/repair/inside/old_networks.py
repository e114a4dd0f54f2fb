"""What Keras and Transformers have removed."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_old_".

import torch as _old_torch


def _old_fit_generator(
    model, generator, steps_per_epoch=None, epochs=1, verbose=1, callbacks=None, validation_data=None, **options
):
    """Keras's fit_generator."""
    options.update(steps_per_epoch=steps_per_epoch, epochs=epochs, verbose=verbose, callbacks=callbacks)
    return model.fit(generator, validation_data=validation_data, **_old_without_workers(options))


def _old_predict_generator(model, generator, steps=None, **options):
    """Keras's predict_generator."""
    return model.predict(generator, steps=steps, **_old_without_workers(options))


def _old_without_workers(options):
    gone = ("max_queue_size", "use_multiprocessing", "workers")
    return {name: value for name, value in options.items() if name not in gone}


def _old_predict_classes(model, *arguments, **options):
    """Keras's predict_classes."""
    if hasattr(model, "predict_classes"):
        return model.predict_classes(*arguments, **options)
    scores = model.predict(*arguments, **options)
    return scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")


class _old_AdamW(_old_torch.optim.Optimizer):
    """transformers.AdamW. PyTorch's has other defaults, adds eps elsewhere, and decays before the step."""

    def __init__(
        self,
        params,
        lr=1e-3,
        betas=(0.9, 0.999),
        eps=1e-6,
        weight_decay=0.0,
        correct_bias=True,
        no_deprecation_warning=False,
    ):
        settings = {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay, "correct_bias": correct_bias}
        super().__init__(params, settings)

    def step(self, closure=None):
        loss = closure() if closure else None
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._move(weights.data, weights.grad.data, self.state[weights], group)
        return loss

    def _move(self, weights, gradient, state, group):
        if not state:
            state.update(step=0, exp_avg=_old_torch.zeros_like(weights), exp_avg_sq=_old_torch.zeros_like(weights))
        first, second = group["betas"]
        state["step"] += 1
        state["exp_avg"].mul_(first).add_(gradient, alpha=1 - first)
        state["exp_avg_sq"].mul_(second).addcmul_(gradient, gradient, value=1 - second)
        rate = group["lr"]
        if group["correct_bias"]:
            rate = rate * (1 - second ** state["step"]) ** 0.5 / (1 - first ** state["step"])
        weights.addcdiv_(state["exp_avg"], state["exp_avg_sq"].sqrt().add_(group["eps"]), value=-rate)
        weights.add_(weights, alpha=-group["lr"] * group["weight_decay"])
