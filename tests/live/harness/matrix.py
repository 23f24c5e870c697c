"""Which cases CI runs, and which only --matrix does."""
import pytest

# CI has only the first four: `scripts/setup matrix` fetches the rest.
MODERN_JDKS = ["17", "21", "25", "26", "27", "28"]
MODERN_IN_CI = MODERN_JDKS[:4]


def cases(in_ci, in_matrix):
    """Parameters for pytest: all of `in_ci`, and the rest of `in_matrix` only with --matrix."""
    def param(case, **marks):
        return pytest.param(*case if isinstance(case, tuple) else [case], **marks)
    return [param(case) for case in in_ci] + \
        [param(case, marks=pytest.mark.matrix) for case in in_matrix if case not in in_ci]
