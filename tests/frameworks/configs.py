"""A small config of each kind, for the cases to vary and the fuzzer to mutate."""

HF = {
    "per_device_train_batch_size": 4,
    "gradient_accumulation_steps": 2,
    "num_train_epochs": 3,
    "learning_rate": 2e-5,
    "lr_scheduler_type": "cosine",
    "warmup_ratio": 0.1,
}
FACTORY = HF | {"stage": "sft", "finetuning_type": "lora", "dataset": "one"}
AXOLOTL = {
    "base_model": "m",
    "micro_batch_size": 4,
    "gradient_accumulation_steps": 2,
    "num_epochs": 3,
    "learning_rate": 2e-5,
}
DECAY = {
    "type": "WarmupDecayLR",
    "params": {"total_num_steps": 900, "warmup_num_steps": 50, "warmup_max_lr": 1e-4},
}
DEEPSPEED = {
    "train_batch_size": 64,
    "train_micro_batch_size_per_gpu": 4,
    "gradient_accumulation_steps": 2,
    "scheduler": DECAY,
}
AUTO = {
    "train_batch_size": "auto",
    "scheduler": {"type": "WarmupDecayLR", "params": dict.fromkeys(DECAY["params"], "auto")},
}
TIMM = {"sched": "cosine", "batch_size": 64, "epochs": 100}
WENET = {
    "dataset_conf": {"batch_conf": {"batch_size": 10}},
    "accum_grad": 3,
    "max_epoch": 50,
    "optim_conf": {"lr": 0.002},
    "scheduler": "warmuplr",
    "scheduler_conf": {"warmup_steps": 100},
}
ESPNET = {
    "batch_type": "sorted",
    "batch_size": 30,
    "optim": "adam",
    "scheduler": "warmuplr",
    "scheduler_conf": {"warmup_steps": 100},
}
MIN_LR = {"lr_scheduler_type": "cosine_with_min_lr", "lr_scheduler_kwargs": {"min_lr_rate": 0.1}}
