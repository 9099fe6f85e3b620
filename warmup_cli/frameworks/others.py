"""Frameworks whose files look like those that are read here, and are refused by name."""

from ..sources.source import Source

# Any one of the words marks the framework; `a+b` needs both keys. The first that matches is named.
_SIGNS = {
    "LLaMA-Factory v1": """train_dataset+micro_batch_size+model train_dataset+cutoff_len+model
        dist_config+model peft_config+model kernel_config+model""",
    "LLaMA-Factory's Megatron backend": """tensor_model_parallel_size+finetuning_type
        pipeline_model_parallel_size+finetuning_type expert_model_parallel_size+finetuning_type
        use_distributed_optimizer+finetuning_type""",
    "GPT-NeoX": """pipe_parallel_size pipe-parallel-size train_iters+train_micro_batch_size_per_gpu
        train-iters+train_micro_batch_size_per_gpu""",
    "Megatron or Megatron-SWIFT": """global_batch_size+micro_batch_size+model
        global_batch_size+micro_batch_size+dataset lr_warmup_fraction+micro_batch_size
        lr_decay_style+micro_batch_size recompute_granularity+micro_batch_size mcore_model""",
    "FunASR": """train_conf.max_epoch+optim_conf train_conf.accum_grad+optim_conf
        dataset_conf.index_ds dataset_conf.batch_sampler dataset_conf+best_model_criterion""",
    "DeiT or a fork of it": """repeated_aug+sched unscale_lr inat_category distillation_type+sched
        dist_url+sched""",
    "open-instruct": "dataset_mixer_list dataset_mix_dir reduce_loss+use_slow_tokenizer",
    "a script without the Trainer": """with_tracking+per_device_train_batch_size
        checkpointing_steps+per_device_train_batch_size""",
    "verl": "actor_rollout_ref ulysses_sequence_parallel_size data.micro_batch_size_per_gpu",
    "Musubi Tuner": "dit+network_module dit+dataset_config",
    "a front end or fork of kohya's sd-scripts": """network_module network_dim enable_bucket
        lr_scheduler_num_cycles general_args.args""",
    "an unknown script in the style of diffusers": """instance_prompt
        pretrained_model_name_or_path+train_batch_size
        lr_warmup_steps+lr_scheduler+train_batch_size""",
    "Ultralytics": "lr0+lrf",
    "mmengine": "optim_wrapper param_scheduler",
    "torchtune": "model._component_ optimizer._component_",
    "torchtitan": "job.dump_folder model.flavor",
    "fairseq": "optimization.max_update lr_scheduler.warmup_updates task._name",
    "NeMo": "exp_manager model.train_ds",
    "nanotron": "data_stages tokens.batch_accumulation_per_replica",
    "LitGPT": "train.lr_warmup_steps+train.global_batch_size",
    "SpeechBrain": "epoch_counter+number_of_epochs",
    "LLM Foundry": "global_train_batch_size+max_duration",
    "Accelerate's launcher": "compute_environment distributed_type+num_processes",
}


def sign_of(source: Source, signs: str) -> str | None:
    """The first of the words that the file bears out."""
    return next((sign for sign in signs.split() if all(map(source.is_set, sign.split("+")))), None)


def other_framework(source: Source) -> tuple[str, str] | None:
    """Its name, and the key that shows it."""
    for name, signs in _SIGNS.items():
        if sign := sign_of(source, signs):
            return name, sign.partition("+")[0]
    return None
