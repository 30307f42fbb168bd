"""The rows of the benchmark. A row's docstring is its title, then its method."""

from collections.abc import Callable

from bench import Bench, Results

from rows import jobs, pages, steps, tools

# Each row, under its name on the command line, with the peers that it needs.
ROWS: dict[str, tuple[Callable[[Bench], Results], list[str]]] = {
    "agreement": (steps.agreement, ["torch", "jax"]),
    "compiled": (steps.compiled, ["jax"]),
    "kinds": (steps.kinds, ["jax"]),
    "fit": (steps.fit, ["jax"]),
    "large": (steps.large, ["torch", "jax"]),
    "lenet": (steps.convolution, ["torch", "jax"]),
    "torch-compile": (steps.torch_compile, ["torch"]),
    "rk4": (steps.runge_kutta, ["jax"]),
    "two-jobs": (steps.two_jobs, []),
    "widths": (steps.widths, []),
    "eager": (steps.eager, ["torch", "hips"]),
    "scalars": (steps.scalars, ["micrograd"]),
    "browser": (pages.step, []),
    "edit": (pages.edit, []),
    "frames": (pages.frames, []),
    "first-call": (jobs.first_call, ["jax"]),
    "short-fits": (jobs.short_fits, []),
    "ten-fits": (jobs.ten_fits, ["sklearn"]),
    "estimators": (jobs.estimators, ["sklearn"]),
    "episodes": (jobs.episodes, []),
    "compile-time": (jobs.compile_time, []),
    "program": (jobs.program, ["torch"]),
    "ops": (tools.op_families, ["torch"]),
    "rest": (tools.others, ["torch"]),
    "import": (tools.imports, []),
    "draw": (tools.drawing, []),
    "explain": (tools.explaining, []),
    "memory": (tools.memory, []),
}
HEADLINES = [
    *["compiled", "fit", "kinds", "large", "lenet", "torch-compile", "rk4", "two-jobs"],
    *["first-call", "short-fits", "ten-fits", "estimators", "episodes", "compile-time"],
    *["eager", "scalars", "ops", "rest"],
]
