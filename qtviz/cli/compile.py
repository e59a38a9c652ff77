"""`qtviz compile`"""

from qtviz.runs.errors import SettingError
from qtviz.session.compiling import COMPILER, ROOMS, compile_room


def compile_kernels(room: str | None = None, /) -> None:
    """Compile the kernels into the user's cache.

    Args:
        room: Only qcases, domination or chess.
    """
    if room in ROOMS:
        compile_room(room)
        return
    if room is not None:
        raise SettingError(f"There are kernels for {', '.join(ROOMS)}, and none for {room}.")
    COMPILER.start(*ROOMS)
    for each in ROOMS:
        COMPILER.wait_for(each)
        compile_room(each)  # instant if the child succeeded; otherwise it shows why not
