"""The awkward programs, and how to run one scenario of each."""
from harness import build, mpirun

THREADED = [("threads.c", name) for name in
            ["old_pool", "old_transfers", "born_during_init", "short_lived", "cancellation",
             "openmp"]]
THREADED += [("signals.c", name) for name in ["queued_in_order", "handler_comes_and_goes"]]
THREADED += [("code.c", name) for name in
             ["reloading", "jit_protected", "jit_writable", "jit_mapped_twice"]]
THREADED += [("exceptions.cpp", name) for name in ["exceptions", "cancelled_after_finalize"]]
OTHERS = [("threads.c", "children"), ("code.c", "much_code"), ("code.c", "fibers_and_jumps"),
          ("code.c", "floating_point_state"), ("code.c", "alignment_checks"),
          ("code.c", "stack_beside_unmapped_memory"), ("code.c", "table_of_functions"),
          ("code.c", "unmapped_neighbours"), ("threads.c", "address_limit")]
OTHERS += [("signals.c", name) for name in
           ["timer", "timer_jumps_out", "faults", "overflow_and_wild_jump",
            "nested_on_signal_stack", "mask_on_signal_stack", "backtraces",
            "handler_installs_itself", "waits_under_another_mask"]]


def plugin(precision):
    return build("engine/plugin.c", "-shared", "-fPIC", f"-D{precision}")


def run_guest(source, scenario, env=None, **options):
    program = build(f"engine/{source}", "-fopenmp", "-rdynamic")
    settings = {"MPROOF_COUNTERS": "software", "PLUGIN_2": plugin("DOUBLE"),
                "PLUGIN_4": plugin("SINGLE"), **(env or {})}
    return mpirun("--bind-to", "none", program, scenario, ranks=1, env=settings, **options)
