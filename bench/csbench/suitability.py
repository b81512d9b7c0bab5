"""Whether a solver's declared needs are met."""

from csbench.contract import Requires
from csbench.errors import InputError
from csbench.execute.setting import Setting

SPARSE_MATRIX_DENSITY = 0.3


def unmet(name: str, requires: Requires, dataset: str, setting: Setting) -> str:
    """Why the solver does not apply, or nothing. Too few training signals is the user's to fix, so it raises."""
    training, matrix = setting.training, setting.matrix
    if requires.training_signals > training.train.count:
        raise InputError(
            f"{dataset} has too few signals to train {name} on: it needs {requires.training_signals}, and the "
            f"training split has {training.train.count}. Add signals, give --train, or leave that solver out."
        )
    lacking = {
        "a sparse matrix, such as sparse_binary": requires.sparse_matrix
        and matrix
        and (matrix.view() != 0).mean() > SPARSE_MATRIX_DENSITY,
        "the identity basis": requires.identity_basis and setting.basis != "identity",
        "images": requires.image and len(training.shape) != 2,
        "data with bounds": requires.bounds and training.bounds is None,
    }
    needs = " and ".join(need for need, missing in lacking.items() if missing)
    return needs and f"{name} needs {needs}."
