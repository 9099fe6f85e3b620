"""A planned curve as `scheduler` and `scheduler_conf`."""

from ..espnet.optimizer_keys import ARGUMENTS
from ..espnet.printing import own_or_noam
from ..printing import Printing
from .config import READER, SCHEDULES

PRINTING = Printing(
    READER, offers=lambda plan, shape: own_or_noam(plan, SCHEDULES), of_the_schedule=(ARGUMENTS,)
)
