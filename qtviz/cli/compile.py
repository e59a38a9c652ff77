"""`qtviz compile`"""

from qtviz.runs.errors import SettingError
from qtviz.session.compiling import COMPILER, KERNEL_PACKAGES, compile_package


def compile_kernels(package: str | None = None, /) -> None:
    """Compile the kernels into the user's cache.

    Args:
        package: Only qcases, domination, chess or gym.
    """
    if package is None:
        COMPILER.start(*KERNEL_PACKAGES)
        for each in KERNEL_PACKAGES:
            COMPILER.wait_for(each)
            compile_package(each)  # instant if the child succeeded; otherwise it shows why not
    elif package in KERNEL_PACKAGES:
        compile_package(package)
    else:
        known = ", ".join(KERNEL_PACKAGES)
        raise SettingError(f"There are kernels for {known}, and none for {package}.")
