"""Lists, from the API's table, every working function that names a stream or uses the default one."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "src/api"))

from generate import read_functions  # type: ignore[import-not-found, unused-ignore]

NAMES_A_STREAM = re.compile(r"hipStream_t |LaunchConfig|LAUNCH_CONFIG|LaunchParams")
USES_THE_DEFAULT = re.compile(r"hip(Drv)?(Memcpy|Memset|Launch)")

Path(sys.argv[1]).write_text(
    "".join(
        f'"{each.name}",\n'
        for each in read_functions(ROOT)
        if each.call and each.area != "spt" and not each.option("alias")
        if NAMES_A_STREAM.search(", ".join(each.parameters)) or USES_THE_DEFAULT.match(each.name)
    )
)
