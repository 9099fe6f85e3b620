"""Python scripts and notebooks. 100 rows in batches of 8 are 13 batches, or 12 whole ones."""

import json
from textwrap import indent

import pytest

HF = """\
from datasets import concatenate_datasets, load_dataset
from transformers import HfArgumentParser, Trainer, TrainingArguments
rows = load_dataset("some/name", split="train")
args = TrainingArguments("out", per_device_train_batch_size=8, num_train_epochs=1)
{}
Trainer(model, args, train_dataset=rows).train()
"""
PARSER = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--b-size', default=4)\n"
SPLIT = "train, test = train_test_split(read_csv('a.csv'), test_size=0.2)\n"
DATACLASS = "from dataclasses import *\n@dataclass\nclass Config:\n b: int = field(default=4)\n"


def batch_of(value):
    return f"args = TrainingArguments(per_device_train_batch_size={value})"


@pytest.fixture
def plan(run, write):
    return lambda script, options="--N 100": run(f"plan {write('t.py', script)} --json {options}")


@pytest.fixture
def lrs(run, write):
    def lrs(script, options=""):
        result = run(f"curve {write('t.py', script)} --N 100 --every 1 --get lr {options}")
        return [float(lr) for lr in result.out.split()] if result.code == 0 else result

    return lrs


@pytest.mark.parametrize(
    ("code", "steps"),
    [
        ("", 13),
        ("args = TrainingArguments('out')", 39),
        ("args.gradient_accumulation_steps = 2", 7),
        ("args.max_steps = 5 if __name__ == '__main__' else 6", 5),
        (PARSER + batch_of("p.parse_args().b_size"), 75),
        (PARSER + "p.set_defaults(b_size=50)\n" + batch_of("p.parse_args().b_size"), 6),
        (DATACLASS + batch_of("Config().b"), 75),
        (DATACLASS + batch_of("replace(Config(), b=10).b"), 30),
        ("kw = dict(max_steps=9)\nargs = TrainingArguments(**{**kw, 'max_steps': 11})", 11),
        ("def make(**kw): return TrainingArguments(**kw)\nargs = make(num_train_epochs=2)", 26),
        ("class Mine(TrainingArguments): pass\nargs = Mine('out', num_train_epochs=2)", 26),
        ("from settings import BATCH\n" + batch_of("BATCH"), 15),
        ("import settings\nsettings.BATCH = 50\n" + batch_of("settings.BATCH"), 6),
        ("args.max_steps = len(rows) // 3", 33),
        ("rows = rows.shuffle().select(range(40))", 5),
        ("rows = rows.select(range(min(len(rows), 500)))", 13),
        ("rows = rows.train_test_split(test_size=0.195)['train']", 10),
        ("rows = rows.train_test_split(test_size=30)['test']", 4),
        ("rows = load_dataset('some/name', split='train[:50%]')", 7),
        ("rows = Dataset.from_pandas(read_csv('a.csv')[:20])['input_ids']", 3),
        (
            "if is_new(): rows = rows.train_test_split(0.1)['train']\n"
            "rows = rows.select(range(min(len(rows), 40)))",
            5,
        ),
        (SPLIT + "rows = Dataset.from_pandas(train[['text', 'label']])", 10),
        (SPLIT + "rows = train['text'].astype(str).tolist()", 10),
        (SPLIT + "rows = Dataset.from_dict({'ids': tok(list(train['text']))['input_ids']})", 10),
        ("table = read_csv('a.csv')[['text']][:20]\nrows = list(table['text'])", 3),
        ("def tokenize(b): return tok(b['text'])\nrows = rows.map(tokenize, batched=True)", 13),
    ],
)
def test_training_arguments(plan, write, code, steps):
    write("settings.py", "BATCH = 2 * 10")
    assert plan(HF.format(code)).json["total_steps"] == steps


@pytest.mark.parametrize(("config", "lr"), [("SFT", 2e-5), ("DPO", 1e-6)])
def test_trl_has_its_own_defaults(plan, config, lr):
    script = f"import trl\ntrl.{config}Trainer(model, args=trl.{config}Config(max_steps=9)).train()"
    assert plan(script).json["lr"] == lr


GROUPED = "rows = rows.map(group_texts, batched=True)\n"


@pytest.mark.parametrize(
    ("code", "mentions"),
    [
        ("size = pick()\n" + batch_of("size"), ("size (line 5)", "pick()", "--B")),
        ("size = 4 if is_small() else 8\n" + batch_of("size"), ("size", "is_small()", "--B")),
        ("import os\n" + batch_of("int(os.environ['B'])"), ("environment", "--B")),
        ("class Trainer(Trainer):\n def _get_train_sampler(self): pass", ("_get_train_sampler",)),
        ("tune(args)", ("tune(args)", "line 5")),
        (GROUPED, ("regroups", "--iters-per-epoch")),
        (GROUPED + "rows = torch.utils.data.ConcatDataset([rows, more])", ("regroups",)),
        (GROUPED + "rows = Wrapper(rows.filter(is_long))", ("regroups",)),
        (
            "def prepare(b): return tok(b['text'], return_overflowing_tokens=True)\n"
            "rows = rows.map(prepare, batched=True)",
            ("regroups",),
        ),
        ("rows = rows.select(range(50)).filter(is_long).filter(is_new)", ("only 50 rows",)),
        ("rows = [row for row in rows[:50] if is_long(row)]", ("only 50 rows",)),
        (
            "kept = []\nfor row in rows[:50]:\n if is_long(row): kept.append(row)\nrows = kept",
            ("only 50 rows", "--iters-per-epoch"),
        ),
        (SPLIT + "rows = Encoded(train)", ("train_test_split", "--iters-per-epoch")),
        (
            "if is_new(): rows = load_dataset('other')\n"
            "rows = rows.select(range(min(len(rows), 50))).filter(is_long)",
            ("only 50 rows",),
        ),
        ("rows = concatenate_datasets([rows, rows.map(flip)])", ("more than once",)),
        ("rows = load_dataset('some/name', streaming=True)['train']", ("streams",)),
    ],
)
def test_unknowns(plan, code, mentions):
    plan(HF.format(code)).refused("t.py", *mentions)


def test_a_script_that_trains_only_with_flags_needs_its_launch(plan):
    parsed = "(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()\n"
    script = HF.format(f"{parsed}args.learning_rate = 1e-4")
    assert plan(script).json["lr"] == 1e-4
    guarded = script.replace(".train()", "\nif args.do_train: trainer.train()")
    plan(guarded.replace("\nTrainer(", "\ntrainer = Trainer(")).refused("from the command line")


def test_an_option_gives_what_is_unknown(plan):
    assert plan(HF.format(batch_of("pick()")), "--N 100 --B 50").json["total_steps"] == 6


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("rows = rows.filter(is_long)", "filter (line 5) leaves is not known"),
        ("rows = [row for row in rows[:5000] if is_long(row)]", "--N is taken as the rows left"),
        ("rows = concat([resample(read(), n_samples=9), more])", "resample (line 5)"),
        ("table = read(); rows = table[table.size > 9]", "--N is taken as the rows left"),
        ("rows = [{'q': q} for row in rows for q in row]", "--N is taken as the rows left"),
        ("rows[:9].to_csv('a.csv'); rows = read_csv('a.csv')", "saves a table first"),
        ("rows = list(rows) * 2", "list(rows) * 2 (line 5)"),
        (
            "kept = []\nfor row in rows:\n kept.append(row)\n if len(kept) > 9: break\nrows = kept",
            "may stop early",
        ),
        ("if is_quick(): rows = rows.select(range(9))", "select (line 5)"),
    ],
)
def test_rows_that_are_not_known_are_noted(plan, code, note):
    assert note in " ".join(plan(HF.format(code)).err.split())


def test_no_run_or_several_are_noted(plan):
    assert "not seen to call train()" in plan(HF.format("").replace("train()", "evaluate()")).err
    assert "is in a loop" in plan(HF.format("").replace("\nTr", "\nfor n in range(3): Tr")).err


def test_what_may_stop_a_trainer_is_noted(plan):
    stop = "class Stop:\n def on_log(self, control): control.should_training_stop = True"
    assert (
        "Stop may end" in plan(HF.format(stop).replace("rows).", "rows, callbacks=[Stop()]).")).err
    )
    assert "max_time may end" in plan(LIGHTNING.format(EACH_STEP, "max_time='00:01:00:00'")).err


def test_unsloth_changes_the_defaults_of_trl(plan):
    script = "import unsloth, trl\ntrl.SFTTrainer(model, args=trl.SFTConfig('out')).train()"
    plan(script).refused("unsloth")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_files(plan, encoding):
    script = HF.format("size = \\\n    50  # größer\n" + batch_of("size"))
    assert plan(script.replace("\n", "\r\n").encode(encoding)).json["total_steps"] == 6


def notebook(*sources):
    cells = [{"cell_type": "code", "source": each.splitlines(keepends=True)} for each in sources]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "size = 1"}, *cells]})


def test_notebook_with_magics(run, write):
    cells = ("!pip install \\\n  trl\n%matplotlib inline\nsize = 4", "%%time\nsize = 50")
    write("t.ipynb", notebook(*cells, "%%bash\nsize=2", HF.format(batch_of("size"))))
    assert run("plan t.ipynb --N 100 --json").json["total_steps"] == 6


@pytest.mark.parametrize("cell", ["size = !nproc", "size = 4\n%run other.py"])
def test_notebook_names_the_cell(run, write, cell):
    write("t.ipynb", notebook(cell, HF.format(batch_of("size"))))
    run("plan t.ipynb --N 100").refused("cell 2", "cell 3", "--B")


TORCH = """\
import itertools, random, torch
from torch.optim.lr_scheduler import *
loader = torch.utils.data.DataLoader(rows, batch_size=8)
optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
scheduler = ExponentialLR(optimizer, 0.9)
count = 0
"""
UPDATE, TICK = "optimizer.step()", "scheduler.step()"
EVERY_4 = f"if (i + 1) % 4 == 0:\n {UPDATE}"
APEX = "from apex import amp\nmodel, optimizer = amp.initialize(model, optimizer)"
LISTED = "kinds = []\nfor n in range(88): kinds.append(rows[n])\nw = [share[k] for k in kinds]"
COUNTED = f"{UPDATE}\ncount += 1\n"


def loop(batch=UPDATE, after="", before="", setup="", over="enumerate(loader)"):
    epoch = f"{before}\nfor i, x in {over}:\n{indent(batch, ' ')}\n{after}"
    return f"{TORCH}{setup}\nfor epoch in range(3):\n{indent(epoch, ' ')}\n"


def loaded(arguments, setup=""):
    return loop().replace("rows, batch_size=8", arguments).replace("loader =", f"{setup}\nloader =")


def each(**cases):
    return [pytest.param(*case, id=name) for name, case in cases.items()]


@pytest.mark.parametrize(
    ("script", "steps"),
    each(
        plain=(loop(), 39),
        drop_last=(loop().replace("=8", "=8, drop_last=True"), 36),
        leftover_skipped=(loop(EVERY_4), 9),
        leftover_stepped=(loop(EVERY_4.replace(":", " or i + 1 == len(loader):")), 12),
        first_batch_steps=(loop(f"if i % 4 == 0: {UPDATE}"), 12),
        leftover_carried=(loop(f"count += 1\nif count % 5 == 0: {UPDATE}"), 7),
        counted_from_one=(loop(f"if i % 4 == 0: {UPDATE}", over="enumerate(loader, 1)"), 9),
        apex=(loop(setup=APEX), 39),
        weighted=(loaded("rows, 8, sampler=WeightedRandomSampler(weights, 40)"), 15),
        weighted_by_a_list=(
            loaded("rows, 8, sampler=WeightedRandomSampler(w, len(w))", LISTED),
            33,
        ),
        scaler=(loop("scaler.step(optimizer)", setup="scaler = torch.amp.GradScaler()"), 39),
        limit=(loop(COUNTED + "if count >= 20: break", "if count >= 20: break"), 20),
        past_limit=(loop(COUNTED + "if count > 20: break", "if count > 20: break"), 21),
        limit_first=(loop(f"if count >= 20: break\nif bad(x): continue\n{COUNTED}"), 20),
        few_sampled=(loaded("rows, 8, sampler=RandomSampler(range(40))"), 15),
        fixed_length=(loaded("Rows(), 8", "class Rows:\n def __len__(self): return 40"), 15),
        endless=(f"{TORCH}while count < 50:\n{indent(COUNTED, ' ')}", 50),
        nan_skipped=(loop(f"if torch.isnan(model(x)): continue\n{UPDATE}"), 39),
        empty_skipped=(loop(f"if len(x) == 0: continue\n{UPDATE}"), 39),
        early_stopping=(loop(after="if validate() < 0.1: break"), 39),
        patience=(loop(after="count = count + 1 if worse() else 0\nif count >= 2: break"), 39),
        low_mean_loss=(loop(f"{UPDATE}\ncount += model(x)", "if count / 13 < 0.1: break"), 39),
    ),
)
def test_steps_of_a_loop(plan, script, steps):
    assert plan(script).json["total_steps"] == steps


@pytest.mark.parametrize(
    ("script", "mention"),
    each(
        sample_limit=(loop(f"{UPDATE}\ncount += len(x)\nif count >= 50: break"), "ends early"),
        token_limit=(loop(f"{UPDATE}\ncount += x.numel()", "if count > 1e6: break"), "ends early"),
        limit_by_index=(loop(f"{UPDATE}\nif i * len(x) > 50: break"), "ends early"),
        limit_in_each_epoch=(loop(f"{UPDATE}\nif i == 5: break"), "ends early"),
        halved_limit=(loop(EVERY_4.replace("4", "2") + "\nif i >= 16: break"), "ends early"),
        limit_on_the_index_of_carried_steps=(
            loop(f"count += 1\nif count % 2 == 0: {UPDATE}\nif i >= 2: break").replace(
                "(3)", "(1)"
            ),
            "ends early",
        ),
        short_batch_ends=(loop(f"if x.shape[0] != 8: break\n{UPDATE}"), "ends early"),
        short_batch_skipped=(loop(f"if len(x) < 8: continue\n{UPDATE}"), "len(x) < 8"),
        random_skip=(loop(f"if random.random() < 0.5: continue\n{UPDATE}"), "random"),
        off_by_one=(loop(EVERY_4, over="enumerate(loader, 1)"), "pattern"),
        carried_from_zero=(loop(f"if count % 2 == 0: {UPDATE}\ncount += 1"), "pattern"),
        last_flush=(loop(EVERY_4) + UPDATE, "not the only one"),
        share_of_batches=(loop(f"if i <= 0.9 * len(loader): {UPDATE}"), "pattern"),
        foreign_counter=(loop(f"{UPDATE}\nif state.global_step >= 20: break"), "ends early"),
        drawn=(loaded("rows, 8, sampler=RandomSampler(rows, True, 40)"), "sampler"),
        other_shares=(loaded("rows, 8, sampler=DistributedSampler(rows, 2, 0)"), "sampler"),
        streamed=(
            loaded("Rows(), 8", "class Rows(torch.utils.data.IterableDataset): pass"),
            "streams",
        ),
        unknown_period=(loop(f"count += 1\nif count >= pick(): {UPDATE}; count = 0"), "pick()"),
        sliced=(loop(over="enumerate(itertools.islice(loader, 5))"), "islice"),
    ),
)
def test_loops_that_are_not_counted(plan, script, mention):
    plan(script, "--N 100 --B 8").refused("t.py", mention)


@pytest.mark.parametrize(
    ("script", "ticks"),
    each(
        after_update=(loop(f"{UPDATE}\n{TICK}"), range(39)),
        before_update=(loop(f"{TICK}\n{UPDATE}"), range(1, 40)),
        after_epoch=(loop(after=TICK), [step // 13 for step in range(39)]),
        before_epoch=(loop(before=TICK), [1 + step // 13 for step in range(39)]),
        with_accumulation=(loop(f"{EVERY_4}\n {TICK}"), range(9)),
        each_batch=(loop(f"{EVERY_4}\n{TICK}"), [3, 7, 11, 16, 20, 24, 29, 33, 37]),
        unless_stopped=(loop(after=f"if bad(): break\nelse: {TICK}"), [n // 13 for n in range(39)]),
        no_scheduler=(loop().replace("scheduler = ", "# "), [0] * 39),
    ),
)
def test_place_of_the_tick(lrs, script, ticks):
    assert lrs(script) == pytest.approx([0.9**tick for tick in ticks])


@pytest.mark.parametrize(
    ("script", "mention"),
    each(
        never=(loop(), "never stepped"),
        twice=(loop(f"{UPDATE}\n{TICK}", TICK), "pattern"),
        shifted_by_the_epochs_length=(
            loop(f"if ((epoch + 1) * len(loader) + i) % 2 == 0: {UPDATE}\n{TICK}"),
            "pattern",
        ),
        by_hand_from_the_batches=(
            TORCH.replace("scheduler = ", "# ")
            + f"for i in range(40):\n if (i + 1) % 2 == 0:\n  {UPDATE}\n"
            "  for group in optimizer.param_groups: group['lr'] = 1 / (3 + i)",
            "pattern",
        ),
        some_epochs=(loop(EVERY_4, f"if epoch % 4 == 0: {TICK}"), "epoch % 4"),
        remade=(loop(f"{UPDATE}\n{TICK}", before="scheduler = StepLR(optimizer, 2)"), "anew"),
        idle_warmup=(loop(after=TICK, setup="warm = LinearLR(optimizer, 0.1)"), "LinearLR"),
        changed=(loop(after=TICK, setup="scheduler.gamma = 0.5"), "changes its scheduler"),
        set_by_hand=(loop(after="for g in optimizer.param_groups: g['lr'] /= 2"), "sets the LR"),
        updated=(loop(after="optimizer.param_groups[0].update(lr=0.1)"), "sets the LR"),
        wrapped=(
            loop(f"{UPDATE}\noptimizer.zero_grad()", setup="optimizer = own.noam(model)"),
            "may set the LR",
        ),
        foreign=(
            loop(after=TICK).replace("ExponentialLR(optimizer, 0.9)", "own.make(model)"),
            "scheduler.step() steps is not followed",
        ),
        groups_handed_on=(
            loop(after="import own; own.decay(optimizer.param_groups)"),
            "sets the LR",
        ),
    ),
)
def test_curves_that_are_not_known(lrs, script, mention):
    lrs(script).refused("t.py", mention)


def test_an_lr_set_by_hand_on_an_optimizer_that_a_branch_made(lrs):
    made = "torch.optim.SGD(model.parameters(), lr=1.0)"
    own = f"class Net:\n def build(self): return {made}\nnet = Net()\n"
    by_hand = "for group in optimizer.param_groups: group['lr'] = 0.5 ** epoch"
    script = loop(before=by_hand).replace("scheduler = ", "# ")
    script = own + script.replace(
        made, "(Wrapped(net).module if os.getenv('RANK') else net).build()"
    )
    assert lrs("import os, torch\n" + script) == [0.5 ** (step // 13) for step in range(39)]


@pytest.mark.parametrize(
    ("function", "start"),
    [
        ("min(1, max(0, (30 - t) / 10))", 20),
        ("min(1, max(0, (90 - t) / 10))", None),
        ("0.1 ** (t // 20)", None),
    ],
)
def test_a_decay_starts_only_within_the_run_and_not_on_stairs(plan, function, start):
    script = loop(
        f"{UPDATE}\n{TICK}", setup=f"scheduler = LambdaLR(optimizer, lambda t: {function})"
    )
    assert plan(script.replace("scheduler = Exp", "# ")).json["decay_start"] == start


def test_check_finds_a_scheduler_that_is_never_stepped(run, write):
    assert "decay-unfinished" in run("check --N 100 --json", write("t.py", loop())).codes


@pytest.mark.parametrize(
    ("scheduler", "codes"),
    [
        ("CosineAnnealingLR(optimizer, 10)", ["rebounds"]),
        ("PolynomialLR(optimizer, 10)", ["ends-early"]),
        ("CosineAnnealingLR(optimizer, 50)", []),
        ("CosineAnnealingLR(optimizer, max(1, 5000 // len(loader)))", []),
    ],
)
def test_a_schedule_in_epochs_is_checked_without_n(run, write, scheduler, codes):
    script = loop(after=TICK, setup=f"scheduler = {scheduler}").replace("range(3)", "range(50)")
    result = run("check --json", write("t.py", script))
    assert result.codes == codes
    assert all("after epoch 10 of 50" in each["message"] for each in result.json["findings"])


ACCELERATE = """\
from accelerate import Accelerator
accelerator = Accelerator(gradient_accumulation_steps=4)
loader, optimizer = accelerator.prepare(loader, optimizer)
"""
PREPARED = ACCELERATE + "scheduler = accelerator.prepare(scheduler)"
ACCUMULATED = f"with accelerator.accumulate(model):\n {UPDATE}\n"


@pytest.mark.parametrize(
    ("script", "options", "ticks"),
    each(
        prepared=(loop(f"{ACCUMULATED} {TICK}", setup=PREPARED), "", range(12)),
        two_processes=(loop(f"{ACCUMULATED} {TICK}", setup=PREPARED), "--W 2", range(0, 12, 2)),
        not_prepared=(
            loop(f"{ACCUMULATED}if accelerator.sync_gradients: {TICK}", setup=ACCELERATE),
            "--W 2",
            range(6),
        ),
        each_epoch=(loop(ACCUMULATED, TICK, setup=PREPARED), "", [0] * 4 + [1] * 4 + [2] * 4),
    ),
)
def test_accelerate(lrs, script, options, ticks):
    assert lrs(script, options) == pytest.approx([0.9**tick for tick in ticks])


LIGHTNING = """\
import lightning, torch
class Net(lightning.LightningModule):
    def __init__(self, lr):
        super().__init__()
        self.save_hyperparameters()
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=self.hparams.lr)
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
        return {}
loader = torch.utils.data.DataLoader(rows, batch_size=8)
lightning.Trainer(max_epochs=2, {}).fit(Net(1.0), loader)
"""
EACH_STEP = "dict(optimizer=optimizer, lr_scheduler=dict(scheduler=scheduler, interval='step'))"


@pytest.mark.parametrize(
    ("returned", "keywords", "ticks"),
    [
        ("[optimizer], [scheduler]", "", [0] * 13 + [1] * 13),
        (EACH_STEP, "", range(26)),
        (EACH_STEP, "accumulate_grad_batches=4", range(8)),
        (EACH_STEP, "devices=2", range(14)),
        (EACH_STEP, "max_steps=5", range(5)),
    ],
)
def test_lightning(lrs, returned, keywords, ticks):
    assert lrs(LIGHTNING.format(returned, keywords)) == pytest.approx([0.9**tick for tick in ticks])


def test_lightning_with_fewer_batches(plan):
    plan(LIGHTNING.format(EACH_STEP, "limit_train_batches=0.5")).refused("limit_train_batches")


def test_a_limit_that_ends_only_the_epoch_gives_no_count(run, write):
    script = """
import torch
loader = torch.utils.data.DataLoader(data, batch_size=2)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
batches = steps = 0
for epoch in range(3):
    for batch in loader:
        batches += 1
        if batches % 5 == 0:
            optimizer.step()
            steps += 1
        if steps >= 14:
            break
"""
    run(f"plan {write('t.py', script)} --N 70").refused("after its limit")
