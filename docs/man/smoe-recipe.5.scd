smoe-recipe(5)

# NAME

smoe-recipe - a model, a parallel layout and a batch for smoe

# DESCRIPTION

A recipe is a YAML or JSON file. *smoe*(1) and the *--moe-recipe* option of
*spank_smoe*(8) take one by name or by path. A name is looked up in the
_recipe_dirs_ of *smoe-site*(5), then among the shipped recipes. A path has a
slash, or ends in .yaml or .yml.

This recipe starts from a shipped one and moves it to half as many GPUs:

```
format: 1
extends: nemotron3-ultra-256
description: Ultra on half the racks
hardware: {gpus: 128}
parallel: {ep: 32}
batch: {gbs: 512}
env: {NCCL_DEBUG: WARN, NCCL_NVLS_ENABLE: null}
```

Every key is optional, and a rule whose inputs are not stated is skipped. The
top level has these:

*format*
	1.

*extends*
	A recipe to start from: a name, or a path relative to this file. Each key
	and variable that you state replaces that recipe's; the others are
	inherited.

*model*
	The name or path of a shape, which replaces the whole inherited one, or a
	map of keys that change it.

*hardware*, *parallel*, *batch*, *runtime*
	Maps of the keys below.

*args*
	More flags of Megatron-LM, as one text or as a list.

*env*
	Variables, taken exactly as written; null drops one. State only what differs
	from the derived values, which *smoe env* prints. RANK, WORLD_SIZE,
	LOCAL_RANK, NODE_RANK, CUDA_VISIBLE_DEVICES and names that start with
	SLURM\_ or SMOE\_ are refused.

*description*, *notes*, *sources*, *published_tflops*
	Text that is only shown. Only *sources* is inherited. The first of the form
	OWNER/Megatron-Bridge@COMMIT:FILE.py#FUNCTION is shown as Bridge's --recipe,
	and a second as the function that the recipe is from.

*published_routing*
	The *routing* that *published_tflops* is for, if not the recipe's own.

# VALUES

Keys, switches and choices may be in any letter case. A _number_ is plain
decimal. A _switch_ is yes, true, on or 1, or no, false, off or 0. A _list_
is [a, b] or "a,b". Any key also takes *none*, which turns it off, and
*unspecified*, which is shown as such and never becomes a flag.

Unknown and duplicate keys are errors. The file is UTF-8, or UTF-16 with a byte
order mark. Unless stated, sp, mtp_layers and dense_layers are off, and with mbs
but no gbs a training step has one micro-batch.

# OVERRIDES

*--set* and *--moe-set* take _KEY_=_VALUE_ pairs, without the section. A comma
starts a new pair only before _KEY_=. env._NAME_=_VALUE_ sets a variable, and
env._NAME_= drops one.

A variable takes its value from the last of these that sets it: the derived
values, the recipe, the site's _env_, the user's shell, an override, and the
site's _locked_env_.

# KEYS

; generated: recipe-keys

## model

*model*: text
	a shape by name, or the path of a model file; replaces every key of this
	section

*layers*: number
	decoder layers

*mtp_layers*: number
	multi-token prediction layers

*hidden*: number
	hidden size

*heads*: number
	attention heads

*query_groups*: number or mla
	key-value groups, or mla for latent attention

*kv_channels*: number
	size of one head; hidden / heads if unset

*ffn*: number
	width of a dense MLP

*moe_ffn*: number
	width of one expert; ffn if unset

*experts*: number
	routed experts; without it a model with layers is dense

*topk*: number
	experts that each token visits

*shared_expert_ffn*: number
	width of the shared expert

*dense_layers*: number
	leading layers that have a dense MLP

*moe_layer_freq*: text
	which layers have experts: every Nth, or a list like [0]\*3+[1]\*58

*moe_latent*: number
	width that latent experts work in

*router_groups*: number
	groups of experts in group-limited routing

*router_group_topk*: number
	groups that each token may use

*router_score*: softmax, pre-softmax, sigmoid, sqrtsoftplus or sinkhorn
	how the router scores experts

*vocab*: number
	vocabulary size

*max_positions*: number
	longest sequence

*gated_mlp*: switch
	MLPs have a gate, as with SwiGLU

*linear_bias*: switch
	linear layers have a bias

*untied_embeddings*: switch
	the output layer has weights of its own

*mla*: switch
	multi-latent attention; query_groups: mla says the same

*q_lora_rank*: number
	MLA: rank of the query projection

*kv_lora_rank*: number
	MLA: rank of the key-value projection

*qk_head_dim*: number
	MLA: query and key size per head, without positions

*qk_rope_dim*: number
	MLA: rotary size per head

*v_head_dim*: number
	MLA: value size per head

*hybrid_pattern*: text
	one symbol per layer of a hybrid (Mamba) model

*mamba_heads*: number
	heads of a Mamba layer

*mamba_groups*: number
	state groups of a Mamba layer

*mamba_head_dim*: number
	size of one Mamba head

*mamba_state_dim*: number
	size of one Mamba state

*model_args*: text
	the rest of the architecture, as Megatron-LM flags; in a model file,
	write args

*total_params*: text
	published parameter count, only shown

*active_params*: text
	published parameters per token, only shown

## hardware

*gpu*: a100, h100, h200, gh200, b200, b300, gb200 or gb300
	the GPU that the recipe is tuned for

*gpu_memory*: number
	GiB on one GPU, if not the usual size

*gpus*: number
	ranks in the layout, one per GPU

*gpus_per_node*: number
	GPUs used on each node

*segment*: number
	nodes that Slurm keeps in one rack; none fills no segment

*spare_nodes*: number
	nodes allocated but not counted in the layout

## parallel

*tp*: number
	tensor parallel size; default 1

*pp*: number
	pipeline parallel size; default 1

*vpp*: number
	virtual stages on each pipeline rank

*cp*: number
	context parallel size; default 1

*ep*: number
	expert parallel size; default 1

*etp*: number
	tensor parallel size of the experts; default tp

*sp*: switch or auto
	sequence parallelism; auto is on when tp > 1

*layout*: text
	pipeline layout string, such as Et\*4|(t\*4|)\*14tmL

*first_stage_layers*: number
	layers on the first pipeline rank

*last_stage_layers*: number
	layers on the last pipeline rank

*embedding_in_split*: switch
	count the embedding as a layer when splitting

*loss_in_split*: switch
	count the loss as a layer when splitting

*layers_per_virtual_stage*: number
	interleave by chunk size instead of vpp

*microbatch_group*: number
	micro-batches per virtual stage in a row; default pp

*cp_hierarchy*: list
	sizes of hierarchical context parallelism

*dp_last*: switch
	order ranks tp-cp-ep-pp-dp instead of tp-cp-ep-dp-pp

*weight_shards*: number
	shards of each dense weight; default tp

*expert_weight_shards*: number
	shards of each expert weight; default etp

*fsdp*: switch
	shard weights and gradients with Megatron FSDP

*distributed_optimizer*: switch
	shard optimizer state; assumed unless no

*optimizer_instances*: number
	copies of the distributed optimizer

## batch

*mbs*: number
	micro-batch size

*gbs*: number
	global batch size

*seq*: number
	sequence length

## runtime

*precision*: bf16, fp16, fp32, fp8cs, fp8ds, fp8block, mxfp8 or nvfp4
	number format

*dispatcher*: allgather, alltoall, deepep, hybridep or ncclep
	how tokens reach their experts

*ep_overlap*: switch
	overlap the expert exchange with compute

*tp_overlap*: switch
	overlap tensor-parallel traffic with compute

*p2p_overlap*: switch
	overlap pipeline traffic; on unless no

*shared_expert_overlap*: switch
	overlap the shared expert with the exchange

*cuda_graph*: local, transformer_engine or full_iteration
	how CUDA graphs are captured

*cuda_graph_scopes*: list
	modules captured in graphs

*recompute*: text
	selective:MODULE,... or full:METHOD:LAYERS

*offload*: list
	modules whose activations go to host memory

*cross_entropy_fusion*: switch or auto
	use the fused cross-entropy loss; auto is on unless deterministic

*nccl_ub*: switch
	register NCCL user buffers

*routing*: natural or forced-balance
	forced-balance picks experts at random, and is for benchmarks only

*deterministic*: switch
	make runs repeat bit for bit

*frozen_weights*: switch
	only an adapter trains, as with LoRA, so the weights have no gradients

*rank_variables*: switch
	set RANK, MASTER_ADDR and the like; on unless no

*megatron*: 0.16, 0.17, 0.18, 0.19 or 0.20
	the release of Megatron-LM to judge by and write flags for

*bridge*: 0.6 or 0.7
	the release of Megatron-Bridge to judge its commands by

*whole_command*: switch
	the recipe has every flag of the trainer, so it is checked as that
	command would be

*args*: text
	more Megatron-LM flags, as they are; these add to those of the recipe

; end of generated text

# SEE ALSO

*smoe*(1), *smoe-site*(5), *spank_smoe*(8)

In the manual, recipes.md has the derived variables and the limits. rules.md has
every rule, and glossary.md spells out TP, PP and the rest.
