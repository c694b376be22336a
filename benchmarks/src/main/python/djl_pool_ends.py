"""The same model for DJL's Python engine, on its batches of bare bytes."""

import row_models
import torch
from djl_python import Input, Output  # type: ignore

torch.set_num_threads(1)  # As ours has. A second thread would spin on the callers' CPU.


def handle(request: Input) -> Output | None:
    # This spares it `get_batches`, which makes an Input of each row.
    rows = request.content.get_values()
    if not rows:  # The model is being loaded.
        return None
    joined = torch.frombuffer(bytearray().join(rows), dtype=torch.float32).view(len(rows), -1)
    output = Output()
    for index, row in enumerate(row_models.run(joined).numpy()):
        output.add(bytearray(row.data), batch_index=index if request.is_batch() else None)
    return output
