"""Answers for the Hugging Face Hub from a folder of OWNER--NAME_config.json files."""

import json
from pathlib import Path

import transformers
import transformers.modeling_utils  # looks at its import for the packages that will be pretended

from oracle.outcome import NoVerdict, needs

# Types whose code is on the Hub, with a type in transformers that has the same fields.
SAME_FIELDS = {"kimi_k2": "deepseek_v3"}


def read_config(folder: Path, model: str) -> object:
    path = folder / f"{model.replace('/', '--')}_config.json"
    if not path.exists():
        raise NoVerdict(f"needs the config.json of {model}")
    fields = {**json.loads(path.read_text()), "_name_or_path": model}
    model_type = SAME_FIELDS.get(fields["model_type"], fields["model_type"])
    if model_type not in transformers.CONFIG_MAPPING:
        raise NoVerdict(f"needs the remote code of {model}")
    return transformers.CONFIG_MAPPING[model_type].from_dict(fields)


def install(folder: Path) -> None:
    def from_pretrained(model: object, *args: object, **kwargs: object) -> object:
        return read_config(folder, str(model))

    transformers.AutoConfig.from_pretrained = from_pretrained
    transformers.AutoTokenizer.from_pretrained = needs("a tokenizer")
    transformers.AutoProcessor.from_pretrained = needs("a tokenizer")
