"""`--help`, with the options under headings."""

from typing import Any

from typer.core import TyperCommand

_OTHER = "Output"
_GROUPS = {
    "File": "config",
    "Size of the run": "samples batch accum epochs world_size steps iters_per_epoch tokens seq_len"
    " global_batch drop_last trainer",
    "Learning rate": "lr warmup sched min_lr warmup_lr interval base_batch lr_scale",
    "A real run": "log log_key resume",
    "Findings": "ignore strict skip_unknown",
    "Steps to show": "at points every within",
    _OTHER: "",
}


class GroupedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        records = {each.name: each.get_help_record(ctx) for each in self.get_params(ctx)}
        if records.get("config"):  # without the type that Typer puts after an argument's name
            name, help = records["config"] or ("", "")
            records["config"] = name.partition(" <")[0], help
        for heading, names in _GROUPS.items():
            chosen = list(records) if heading == _OTHER else names.split()
            if rows := [row for name in chosen if (row := records.pop(name, None))]:
                with formatter.section(heading):
                    formatter.write_dl(rows)
