"""The circuit, clock by clock, against SciPy and the software kernel."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from scipy.stats import hypergeom

from mottle import MottleError, stats
from mottle.hardware import Design

pytestmark = pytest.mark.slow

SMALL = {"divider_depth": 3, "count_bits": 7, "precision": 20}


def check(design, tables):
    runs = design.simulate(tables)
    for (a, total, n, r), run in zip(tables, runs, strict=True):
        overlaps = np.arange(max(n + r - total, 0), a + 1)
        close = {"abs": design.error_bound(len(overlaps))}
        assert run.log_masses == pytest.approx(hypergeom.logpmf(overlaps, total, n, r), **close)
        assert run.log_tail == pytest.approx(stats.log_tail(a, total, n, r, "less"), **close)
    return runs


@pytest.mark.parametrize("depth", range(2, 16))
def test_any_depth_gives_each_mass_and_the_tail(depth):
    tables = [(33, 127, 60, 66), (0, 9, 0, 0), (5, 10, 7, 6), (1, 127, 1, 1)]
    check(Design(depth, adder_depth=1 + depth // 2, **SMALL), tables)


def test_a_term_takes_one_cycle_and_tiny_tails_keep_their_digits():
    tables = [(a, 2**20 - 1, 500_000, 400_000) for a in (20, 80)] + [(60, 5000, 500, 450)]
    short, long, _ = check(Design(), tables)
    assert short.log_tail < -300_000
    assert long.cycles - short.cycles == 60
    assert long.cycles <= 80 + 94


def test_the_verilog_gives_the_same_in_another_simulator(command, tmp_path):
    if not shutil.which("iverilog"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Icarus Verilog (iverilog).")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]
    assert command("hardware", "verilog", "-o", tmp_path / "tail.v", *options).status == 0
    (tmp_path / "mine.v").write_text("kept")
    assert "--overwrite" in command("hardware", "verilog", "-o", tmp_path / "mine.v").err
    assert (tmp_path / "mine.v").read_text() == "kept"
    design = Design(**SMALL)
    ports = "".join(f", .{name}({value})" for name, value in design.inputs(25, 120, 50, 55).items())
    (tmp_path / "bench.v").write_text(f"""
        module bench;
            reg clk = 0, rst = 1, start = 0;
            always #1 clk = ~clk;
            hypergeometric_tail tail(.clk(clk), .rst(rst), .start(start){ports});
            initial begin
                #4 rst = 0; start = 1;
                #2 start = 0;
                #400 $display(tail.busy, " ", tail.tail_mantissa, " ", $signed(tail.tail_exponent));
                $finish;
            end
        endmodule""")
    subprocess.run(["iverilog", "bench.v", "tail.v"], cwd=tmp_path, check=True)
    shown = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True, timeout=60)
    busy, *tail = map(int, shown.split()[:3])
    assert not busy
    assert design.logarithm(*tail) == pytest.approx(hypergeom.logcdf(25, 120, 50, 55), abs=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Design(16), "depth cannot be 16; give 2 to 15"),
        (lambda: Design(precision=10), "give 20 to 48"),
        (lambda: Design().simulate([(6, 10, 5, 5)]), "impossible"),
        (lambda: Design().inputs(2.5, 10, 5, 5), "impossible"),
        (lambda: Design(**SMALL).simulate([(1, 128, 5, 5)]), "over 7 bits"),
        (lambda: Design().write_verilog("model.mottle"), "end its name with .v"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(MottleError, match=message):
        call()
