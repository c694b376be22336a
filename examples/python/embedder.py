"""A worker of EmbeddingService. It takes a model's folder, or makes a small one at random."""

import sys
from typing import Any

import hurray4j
import torch
import transformers

tokenizer: Any
model: Any
if len(sys.argv) > 1:
    tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1], local_files_only=True)
    model = transformers.AutoModel.from_pretrained(sys.argv[1], local_files_only=True)
else:
    torch.manual_seed(0)  # Every worker must make the same weights.
    tokenizer = transformers.ByT5Tokenizer()  # Its tokens are bytes, so it needs no file.
    sizes = {"hidden_size": 64, "intermediate_size": 256, "num_attention_heads": 4}
    config = transformers.AutoConfig.for_model("bert", vocab_size=384, num_hidden_layers=2, **sizes)
    model = transformers.AutoModel.from_config(config)  # type: ignore[no-untyped-call]
model.eval()


@torch.inference_mode()
def embed(call: hurray4j.Call) -> dict[str, torch.Tensor]:
    """Returns the mean of each text's tokens, without the padding that its batch gives it."""
    texts = call["text"].strings()
    if not all(texts):
        raise hurray4j.InvalidInputError("the text is empty")
    tokens = tokenizer(texts, padding=True, truncation=True, max_length=256, return_tensors="pt")
    mask = tokens["attention_mask"].unsqueeze(-1)
    total = (model(**tokens).last_hidden_state * mask).sum(dim=1)
    return {"embedding": torch.nn.functional.normalize(total)}


hurray4j.serve(methods={"embed": embed})
