"""Draws commands for Megatron-Bridge: a recipe, a size, and a few edits such as users make."""

import re
from random import Random

from oracle.bridge_table import BENCHMARK, Fields, Table
from oracle.command_table import Row

# {a|b} stands for either. A word in capitals is a variable.
EDITS = """
model.tensor_model_parallel_size={1|2|3|4|8} model.sequence_parallel={true|true|false}
{-tp |model.tensor_model_parallel_size=}{1|2|4|8|16}
{-pp |model.pipeline_model_parallel_size=}{1|2|3|4|8|16}
{-pp |model.pipeline_model_parallel_size=}{2|4|8} -vp {1|2|3|4|8}
{-vp |model.virtual_pipeline_model_parallel_size=}{1|2|4|6}
model.virtual_pipeline_model_parallel_size={null|null|None}
{-cp |model.context_parallel_size=}{1|2|3|4}
{-ep |model.expert_model_parallel_size=}{1|2|4|8|12|16|32|64}
model.expert_tensor_parallel_size={1|2|4|null}
{-gb |train.global_batch_size=}{8|48|100|128|512|2048}
{-mb |train.micro_batch_size=}{1|2|3|4}
{-sl |dataset.seq_length=|model.seq_length=}{1001|2048|8192}
validation.eval_{global_batch_size=24|micro_batch_size=3|global_batch_size=4096|iters=0}
model.num_layers={4|12|30}
model.num_moe_experts={8|24|64}
model.moe_router_topk={1|2|16}
model.mtp_num_layers={null|0|1|2}
model.pipeline_model_parallel_layout={null|null|Et*24|'Et*12|t*12L'}
model.num_layers_in_{first|last}_pipeline_stage={2|5|null}
model.account_for_{loss|embedding}_in_pipeline_split={true|false}
model.recompute_granularity={full|selective|null}
model.recompute_granularity=full model.recompute_method={uniform|block} model.recompute_num_layers=1
model.recompute_granularity=selective model.recompute_modules=[{moe|moe_act,layernorm|mla_up_proj}]
model.recompute_modules={[moe]|[core_attn]|[attention]|mlp,moe}
model.moe_token_dispatcher_type={alltoall|allgather|flex}
model.moe_token_dispatcher_type=flex model.moe_flex_dispatcher_backend={deepep|hybridep|null}
model.moe_shared_expert_overlap={true|false}
model.moe_expert_capacity_factor=1.0 model.moe_pad_expert_input_to_capacity={true|false}
model.moe_router_force_load_balancing={true|false}
{comm_overlap|model}.{overlap_moe_expert_parallel_comm|delay_wgrad_compute}={true|false}
comm_overlap.tp_comm_overlap={true|false}
model.cuda_graph_impl={none|local|transformer_engine|full_iteration}
model.cuda_graph_impl=transformer_engine model.cuda_graph_{scope|modules}=[{attn|moe_router|moe}]
model.cuda_graph_impl={transformer_engine|full_iteration} rng.te_rng_tracker=true
model.fine_grained_activation_offloading=true model.offload_modules=[{expert_fc1|attn_proj|moe_act}]
NVTE_CPU_OFFLOAD_V1=1 model.fine_grained_activation_offloading=true model.offload_modules=[moe_act]
{ddp|dist}.use_megatron_fsdp={true|true|false}
ddp.use_megatron_fsdp=true checkpoint.ckpt_format=fsdp_dtensor CUDA_DEVICE_MAX_CONNECTIONS={1|8}
{optimizer|ddp}.use_distributed_optimizer={true|false}
optimizer.{use_precision_aware_optimizer|optimizer_cpu_offload}={true|false}
optimizer.optimizer={adam|dist_muon}
mixed_precision={bf16|bf16_mixed|fp16_mixed|bf16_with_fp8_current_scaling_mixed}
mixed_precision=bf16_with_{mxfp8|nvfp4|fp8_delayed_scaling}_mixed
mixed_precision.{fp8=null|fp8=e4m3|fp8_param_gather=true|reuse_grad_buf_for_mxfp8_param_ag=false}
model.fp8=e4m3
{--deterministic|model.deterministic_mode=true}
NCCL_ALGO={Ring|Tree|NVLS} model.deterministic_mode=true model.cross_entropy_loss_fusion=false
checkpoint.{save=null|save=out|load=null|async_save=true|ckpt_step=5|ckpt_format=torch}
checkpoint.{ckpt_format=fsdp_dtensor|pretrained_checkpoint=null|save_interval=100}
{--max_steps 5|train.train_iters=20|train.train_samples=4096|train.num_epochs=1}
scheduler.{lr_warmup_fraction=0.1|lr_warmup_iters=900000|lr_decay_style=WSD|lr_decay_iters=10}
optimizer.{lr=1e-3|lr=1e-7|min_lr=0.5}
dataset.{enable_offline_packing=false|num_workers=2|pad_to_max_length=true}
profiling.use_{pytorch|nsys}_profiler=true
{logger.log_interval=5|rng.seed=7|logger.wandb_project=p|rerun_state_machine.check_for_nan_in_loss=true}
{|+|++}{model.num_experts=8|train.max_steps=9|model.hidden_dropout=0.0|env_vars.OTHER=1}
{training.global_batch_size=64|model.expert_parallel_size=4|checkpoint.save_dir=out|stray}
{--tensor-model-parallel-size 2|--nodes 4|--mode sft|--mode pretrain|--dataset mock|--dataset squad}
""".strip().splitlines()

PERF_EDITS = """
--cuda_graph_impl {none|local|transformer_engine}
--cuda_graph_impl {local|transformer_engine} --cuda_graph_scope {attn|moe_router|full_iteration}
--{moe_a2a_overlap|use_megatron_fsdp|nccl_ub} {true|false}
--moe_flex_dispatcher_backend {None|deepep|hybridep}
--recompute_{num_layers 2|modules moe_act|modules core_attn,mlp}
{-vp None|-et 2|--num_layers 13|--hidden_size 1024|--save_dir out|-ol 2}
""".strip().splitlines()

GPUS = ["h100", "b200", "b300", "gb200", "gb300"]


def choose(random: Random, edit: str) -> str:
    def one_of(match: re.Match[str]) -> str:
        choices: list[str] = re.findall(r"(?:^|\|)('[^']*'|[^|]*)", match[1])
        return random.choice(choices)

    return re.sub(r"\{([^}]*)\}", one_of, edit)


def flip(random: Random, fields: Fields) -> str:
    """Any switch at all, to find what no list of edits thinks of."""
    sections = ("model.", "ddp.", "optimizer.", "mixed_precision.", "comm_overlap.")
    switches = [key for key, value in fields.items() if value in ("true", "false")]
    key = random.choice(sorted(key for key in switches if key.startswith(sections)))
    return f"{key}={str(fields[key] == 'false').lower()}"


def perf_start(name: str, gpus: int) -> str | None:
    parts = BENCHMARK.fullmatch(name)
    if not parts:
        return None
    model, task, gpu, precision, variant = parts.groups()
    start = f"run_script.py -m {model.split('_')[0]} -mr {model} --task {task} -g {gpu} -ng {gpus}"
    start += f" -c {precision.replace('fp8', 'fp8_')} --save_config_filepath saved.yaml"
    return start + (f" -cv {variant}" if variant else "")


def draw(random: Random, table: Table, flips: bool) -> Row | None:
    """None if the recipe that came up does not suit. Most are MoE recipes."""
    name = random.choice(sorted(name for name in table if name.endswith("_config")))
    fields = table[name]
    size = re.search(r"_(\d+)gpu_([a-z]+\d+)", name + fields.get("_function", ""))
    is_dense = fields.get("model.num_moe_experts", "null") == "null"
    if not fields or not size or size[2] not in GPUS or (is_dense and random.random() < 0.8):
        return None
    gpus = max(1, int(int(size[1]) * random.choice([1, 1, 1, 1, 1, 1, 2, 2, 0.5, 1.5])))
    gpu = random.choice([size[2]] * 9 + [random.choice(GPUS)])
    start, edits = f"run_recipe.py --recipe {name}", EDITS
    if fields["_benchmark"] == "true" and random.random() < 0.3:
        start, edits = perf_start(name, gpus) or start, EDITS + PERF_EDITS * 3
    if "_pretrain_" not in name and random.random() < 0.95:
        start += " --pretrained_checkpoint ."
    words = []
    for _ in range(random.choice([0, 1, 1, 1, 2, 2])):
        words += (flip(random, fields) if flips else choose(random, random.choice(edits))).split()
    variables = [word for word in words if word[0].isupper() and "=" in word]
    command = " ".join([start, *(word for word in words if word not in variables)])
    return {"gpu": gpu, "gpus": str(gpus), "env": " ".join(variables) or "-", "command": command}
