"""Types of parameters, with the ranges that csbench checks."""

from typing import Annotated

from annotated_types import Ge, Gt, Lt

type Count = Annotated[int, Gt(0)]
type Positive = Annotated[float, Gt(0)]
type NonNegative = Annotated[float, Ge(0)]
type Share = Annotated[float, Gt(0), Lt(1)]
