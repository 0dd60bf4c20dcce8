import sys
from pathlib import Path

from gabarito.grader.web.work.doing import give_way, perform

give_way()
perform(Path(sys.argv[1]), int(sys.argv[2]))
