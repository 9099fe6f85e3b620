"""Where the real schedulers come from, and which version each is."""

import importlib
import importlib.metadata
import importlib.util
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

INSTALLED = {
    "torch": ("torch.optim.lr_scheduler", "torch"),
    "hf": ("transformers.optimization", "transformers"),
    "timm": ("timm.scheduler", "timm"),
    "deepspeed": ("deepspeed.runtime.lr_schedules", "deepspeed"),
    "megatron": ("megatron.core.optimizer_param_scheduler", "megatron-core"),
    "espnet": ("espnet2.schedulers", "espnet"),
    "diffusers": ("diffusers.optimization", "diffusers"),
    "keras": ("keras.optimizers.schedules", "keras"),
    "optax": ("optax.schedules", "optax"),
}
# timm 0.4 cannot be installed beside today's, and WeNet's training code is not a package.
BY_PATH = {
    "timm_legacy": ("TIMM_LEGACY_DIR", "timm/scheduler/__init__.py"),
    "wenet": ("WENET_DIR", "wenet/utils/scheduler.py"),
}
_ESPNET_MODULES = {
    "WarmupLR": "warmup_lr",
    "NoamLR": "noam_lr",
    "CosineAnnealingWarmupRestarts": "cosine_anneal_warmup_restart",
    "PiecewiseLinearWarmupLR": "piecewise_linear_warmup_lr",
    "ExponentialDecayWarmup": "exponential_decay_warmup",
    "TristageLR": "tristage_lr",
    "WarmupStepLR": "warmup_step_lr",
}


class Unavailable(Exception):
    pass


@cache
def module(library):
    if library in INSTALLED:
        try:
            return importlib.import_module(INSTALLED[library][0])
        except ModuleNotFoundError as error:
            raise Unavailable(str(error)) from None
    variable, file = BY_PATH[library]
    if variable not in os.environ:
        raise Unavailable(f"{variable} is not set")
    spec = importlib.util.spec_from_file_location(library, Path(os.environ[variable], file))
    sys.modules[library] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[library])
    return sys.modules[library]


def real(name):
    """The class or function behind one of our qualified names."""
    library, _, short = name.partition(".")
    found = module(library)
    if library == "espnet":
        found = importlib.import_module(f"{found.__name__}.{_ESPNET_MODULES[short]}")
    return getattr(found, short)


def version(library):
    if library in INSTALLED:
        package = INSTALLED[library][1]
        return f"{package} {importlib.metadata.version(package)}"
    folder = Path(os.environ[BY_PATH[library][0]])
    if library == "timm_legacy":
        return "timm " + re.search(r"[\d.]{5,}", (folder / "timm/version.py").read_text())[0]
    commit = subprocess.check_output(["git", "rev-parse", "--short=8", "HEAD"], cwd=folder)
    return f"wenet {commit.decode().strip()}"
