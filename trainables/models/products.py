"""Matrix products by the fastest route that the device has.

On a CPU torch sends float32 products to MKL, which runs at under half of oneDNN's speed on AMD processors, and its
tanh costs more than half of the product before it. oneDNN's linear primitive mends both.
"""

from functools import cache

import torch
from torch import Tensor

_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")


@cache
def fastest_precision(device: str) -> str:
    """bfloat16 where the hardware multiplies it natively. Emulated, it is slower than float32."""
    if device == "cpu":
        capabilities = torch.cpu.get_capabilities()
        native = _ONEDNN and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    else:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    return "bfloat16" if native else "float32"


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`."""
    if _ONEDNN and left.is_cpu and left.dtype == torch.float32:
        result: Tensor = torch.ops.mkldnn._linear_pointwise.default(left, right.T, None, "none", [], "")
        return result
    return left @ right


def tanh_product(left: Tensor, right: Tensor) -> Tensor:
    """`tanh(left @ right)`."""
    if _ONEDNN and left.is_cpu and (left.dtype == torch.float32 or fastest_precision("cpu") == "bfloat16"):
        result: Tensor = torch.ops.mkldnn._linear_pointwise.default(left, right.T, None, "tanh", [], "")
        return result
    return (left @ right).tanh_()
