"""Makes PyTorch tensors the parameters and buffers of a module, with no copy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..errors import quote

if TYPE_CHECKING:
    import torch

_NAMES_IN_MESSAGES = 20


def assign(module: torch.nn.Module, weights: Mapping[str, torch.Tensor]) -> None:
    """Raises ValueError, before it changes the module, unless `weights` make it complete."""
    import torch

    state: dict[str, Any] = module.state_dict(keep_vars=True)
    # Tied parameters are one object under several names, of which a checkpoint may have any.
    ties: dict[int, list[str]] = {}
    for name, value in state.items():
        if isinstance(value, torch.Tensor):
            ties.setdefault(id(value), []).append(name)

    loadable = {name for names in ties.values() for name in names}
    missing, misshapen, mistyped, untied = [], [], [], []
    for names in ties.values():
        given = [name for name in names if name in weights]
        if not given:
            missing.append(" or ".join(map(quote, names)))
            continue
        old, new = state[given[0]], weights[given[0]]
        if not torch.nn.parameter.is_lazy(old) and new.shape != old.shape:
            misshapen.append(f"{quote(given[0])} is {list(new.shape)}, not {list(old.shape)}")
        elif old.requires_grad and not (new.is_floating_point() or new.is_complex()):
            mistyped.append(f"{quote(given[0])} is {new.dtype}, not {old.dtype}")
        elif not all(_have_same_bytes(new, weights[name]) for name in given[1:]):
            untied.append(" and ".join(map(quote, given)))
        else:
            if isinstance(old, torch.nn.Parameter):
                new = torch.nn.Parameter(new, old.requires_grad)
            state.update(dict.fromkeys(names, new))

    problems = {
        "missing": missing,
        "unexpected": [quote(name) for name in weights if name not in loadable],
        "of another shape": misshapen,
        "of a type that has no gradient": mistyped,
        "tied in the module, but different here": untied,
        "left on the meta device, as no checkpoint holds them": [
            quote(name)
            for name, tensor in _attributes(module)
            if tensor.is_meta and id(tensor) not in ties
        ],
    }
    if any(problems.values()):
        lines = [f"\n  {what}: {_some(names)}" for what, names in problems.items() if names]
        raise ValueError(f"the tensors do not fit this {type(module).__name__}:{''.join(lines)}")
    # It sets a Parameter as it is, so names that are given the same one stay tied.
    module.load_state_dict(state, assign=True)


def _attributes(module: torch.nn.Module) -> Iterator[tuple[str, torch.Tensor]]:
    """Yields the buffers, and the tensors that were never registered."""
    import torch

    yield from module.named_buffers()
    for path, child in module.named_modules():
        for name, value in vars(child).items():
            if isinstance(value, torch.Tensor):
                yield f"{path}.{name}".lstrip("."), value


def _have_same_bytes(left: torch.Tensor, right: torch.Tensor) -> bool:
    import torch

    return (left.dtype, left.shape) == (right.dtype, right.shape) and torch.equal(
        left.reshape(-1).view(torch.uint8), right.reshape(-1).view(torch.uint8)
    )


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_IN_MESSAGES
    return ", ".join(names[:_NAMES_IN_MESSAGES]) + (f" and {more} more" if more > 0 else "")
