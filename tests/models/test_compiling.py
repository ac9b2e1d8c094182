import subprocess
import sys

KERNEL = """
from pathlib import Path
from demandsheet.models.compiling import kernel
{imports}

def {name}():
    return {result}

{name} = kernel({name}, Path(__file__).parent)
"""


def test_a_kernel_is_cached_until_one_that_it_calls_in_another_file_changes(tmp_path):
    def run():
        code = "from outer import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
        return subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout

    (tmp_path / "outer.py").write_text(KERNEL.format(imports="from inner import inner", name="outer", result="inner()"))
    (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", result=1))
    assert [run(), run()] == ["1 0\n", "1 1\n"]
    (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", result=2))
    assert run() == "2 0\n"
