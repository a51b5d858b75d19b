from helpers import run_python

KERNELS = """
import numpy as np
from taran_rl._common.compiling import helper, kernel

@helper
def last_of(record):
    total = 0
    for value in record.values:
        total = 31 * total + value
    return total + record.last

@kernel
def read(records):
    return last_of(records[0])

def run(width):
    records = np.zeros(3, np.dtype([("values", "i8", width), ("last", "i8")], align=True))
    records["last"][0] = width
    return read(records)
"""


def test_kernels_cached_by_two_processes_for_two_layouts_are_not_mixed_up(tmp_path):
    (tmp_path / "layouts.py").write_text(KERNELS)
    for widths in ([2], [6], [2, 6]):
        code = f"""
import layouts
print([layouts.run(width) for width in {widths}])
print(len({{compiled.fndesc.mangled_name for compiled in layouts.read.overloads.values()}}))"""
        assert run_python(code, tmp_path).splitlines() == [str(widths), str(len(widths))]
